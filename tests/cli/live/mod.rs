//! Runs Claude Code itself on the fixtures. It is opt-in: see `scripts/test-host`.

mod api;
mod calls;
#[cfg(unix)]
mod guard;
mod host;
#[cfg(unix)]
mod jobs;
#[cfg(unix)]
mod programs;
#[cfg(unix)]
mod routes;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use host::Observation;
use serde_json::{Value, json};

use crate::recorded;
use crate::world::{World, column, copy_folder, list, repository_file};

#[test]
#[ignore = "needs a Claude Code binary in CLAUDE_BINARY"]
fn claude_code_does_what_the_model_predicts() {
    let binary = std::env::var("CLAUDE_BINARY").unwrap();
    let managed = std::env::var("PRIVATE_MANAGED_DIR").ok();
    let (mut differences, mut tools, mut agents, mut version) = (Vec::new(), BTreeSet::new(), 0, Value::Null);
    for case in fs::read_dir(repository_file("fixtures/conformance")).unwrap().map(|entry| entry.unwrap().path()) {
        let name = case.file_name().unwrap().to_string_lossy().into_owned();
        let Some((world, flags)) = recorded::stage(&case) else { continue };
        // Claude Code's managed folder cannot be moved, so those cases need a private /etc.
        match &managed {
            Some(managed) => {
                fs::remove_dir_all(managed).ok();
                copy_folder(&world.root.join("managed"), Path::new(managed));
            }
            None if case.join("managed").exists() => {
                println!("{name}: skipped, since it has managed settings");
                continue;
            }
            None => {}
        }
        let roster = world.json(&[&["agents"], &flags.iter().map(String::as_str).collect::<Vec<_>>()[..]].concat());
        let observed = host::observe(&binary, &world, &flags);
        differences.extend(
            compare(&observed, list(&roster["agents"])).iter().map(|difference| format!("{name}: {difference}")),
        );
        agents += observed.descriptions.len();
        tools.extend(observed.launches.values().flat_map(|launch| launch.tools.clone()).chain(observed.lead_tools));
        version = observed.version;
    }
    differences.extend(unknown_tools(&tools).iter().map(|tool| format!("the catalog lacks the tool {tool}")));
    println!(
        "Claude Code {version}: {agents} agents and {} tools compared, {} differences",
        tools.len(),
        differences.len()
    );
    assert!(agents > 0 && differences.is_empty(), "{}", differences.join("\n"));
}

fn compare(observed: &Observation, predicted: &[Value]) -> Vec<String> {
    let ids = BTreeSet::from_iter(column(predicted, "id"));
    let unexpected = observed.descriptions.keys().filter(|id| !ids.contains(*id));
    let mut differences: Vec<_> = unexpected.map(|id| format!("{id} loads, which was not predicted")).collect();
    for agent in predicted {
        let (id, is_built_in) = (agent["id"].as_str().unwrap(), agent["scope"] == "built-in");
        let Some(description) = observed.descriptions.get(id) else {
            // Some built-ins are there only in an interactive session.
            differences.extend((!is_built_in).then(|| format!("{id} does not load")));
            continue;
        };
        let tools: BTreeSet<String> = serde_json::from_value(agent["tools"].clone()).unwrap();
        let launch = observed.launches.get(id);
        let mut seen = vec![("description", json!(description), is_built_in)];
        // No file tells whether an MCP server is there.
        seen.push(("launches", json!(launch.is_some()), tools.iter().any(|tool| tool.starts_with("mcp__"))));
        if let Some(launch) = launch {
            // With a shell, Claude Code searches through it and offers no Grep or Glob.
            let has_shell = agent["inherits_tools"] == true || tools.contains("Bash");
            let is_compared = |tool: &&String| !(has_shell && ["Grep", "Glob"].contains(&tool.as_str()));
            let differing: Vec<_> = launch.tools.symmetric_difference(&tools).filter(is_compared).collect();
            differences.extend((!differing.is_empty()).then(|| format!("{id} differs in the tools {differing:?}")));
            seen.push(("model", json!(launch.model), false));
        }
        let wrong = seen.into_iter().filter(|(key, value, is_undecided)| !is_undecided && agent[key] != *value);
        differences.extend(wrong.map(|(key, value, _)| format!("{id} has {key} {value}, not {}", agent[key])));
    }
    differences
}

fn unknown_tools(tools: &BTreeSet<String>) -> Vec<String> {
    let world = World::with_reviewer(&format!("tools: {}", json!(tools)));
    world.findings(&["--select", "tool-unknown,tool-retired"]).iter().map(|finding| world.text_at(finding)).collect()
}

#[test]
fn a_tool_that_the_catalog_lacks_would_be_reported() {
    assert_eq!(unknown_tools(&["Read", "Teleport", "AskUserQuestion"].map(String::from).into()), ["Teleport"]);
}
