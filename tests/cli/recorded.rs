//! Holds `agents` and `check` to what Claude Code was seen to do with `fixtures/conformance`.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::world::{SETTINGS, World, column, copy_folder, list, repository_file};

/// Tools that every plan and platform has. Some builds fold Grep and Glob into Bash.
const COMPARED: [&str; 9] =
    ["Agent", "Bash", "Edit", "NotebookEdit", "Read", "Skill", "WebFetch", "WebSearch", "Write"];

fn fill_in_root(folder: &Path, root: &str) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            fill_in_root(&path, root);
        } else if path.extension().is_some_and(|extension| extension == "json") {
            fs::write(&path, fs::read_to_string(&path).unwrap().replace("{ROOT}", root)).unwrap();
        }
    }
}

/// The world and the flags of a case. `None` if it needs links and this platform has none.
pub fn stage(case: &Path) -> Option<(World, Vec<String>)> {
    let mut world = World::new();
    copy_folder(case, &world.root);
    fs::create_dir_all(world.root.join("project/.git")).unwrap();
    fill_in_root(&world.root, &world.root.to_string_lossy().replace('\\', "/"));
    let spec: Value = serde_json::from_slice(&fs::read(world.root.join("case.json")).unwrap_or(b"{}".into())).unwrap();
    let pairs =
        |key: &str| spec[key].as_object().into_iter().flatten().map(|(key, value)| (key, value.as_str().unwrap()));
    #[cfg(unix)]
    pairs("symlinks").for_each(|(link, target)| std::os::unix::fs::symlink(target, world.root.join(link)).unwrap());
    pairs("env").for_each(|(name, value)| world.set(name, value));
    world.cwd = world.root.join(spec["cwd"].as_str().unwrap_or("project"));
    let mut flags = Vec::from_iter(spec.get("agents").map(|agents| format!("--agents={agents}")));
    for (key, flag) in [("plugin_dirs", "--plugin-dir"), ("add_dirs", "--add-dir")] {
        let folders = spec[key].as_array().into_iter().flatten();
        flags.extend(folders.map(|folder| format!("{flag}={}", world.root.join(folder.as_str().unwrap()).display())));
    }
    flags.extend(spec["flags"].as_array().into_iter().flatten().map(|flag| flag.as_str().unwrap().to_owned()));
    match spec["session"].as_str() {
        Some(session) => flags.push(format!("--session={session}")),
        None if spec["trusted"] == false => flags.push("--untrusted".to_owned()),
        None => {}
    }
    (cfg!(unix) || spec.get("symlinks").is_none()).then_some((world, flags))
}

#[test]
fn every_recorded_case_is_predicted() {
    for case in fs::read_dir(repository_file("fixtures/conformance")).unwrap().map(|entry| entry.unwrap().path()) {
        let Some((world, flags)) = stage(&case) else { continue };
        let flags: Vec<_> = flags.iter().map(String::as_str).collect();
        let expected: Value = serde_json::from_slice(&fs::read(case.join("expected.json")).unwrap()).unwrap();

        let roster = world.json(&[&["agents"], &flags[..]].concat());
        let agents: Vec<_> = list(&roster["agents"]).iter().filter(|agent| agent["scope"] != "built-in").collect();
        let seen = expected["agents"].as_object().unwrap();
        assert_eq!(BTreeSet::from_iter(column(agents.clone(), "id")), seen.keys().cloned().collect(), "{case:?}");
        for agent in agents {
            for (key, value) in seen[agent["id"].as_str().unwrap()].as_object().unwrap() {
                let stable = |tools: &Value| COMPARED.map(|tool| list(tools).contains(&tool.into()));
                let agrees = if key == "tools" { stable(value) == stable(&agent[key]) } else { *value == agent[key] };
                assert!(agrees, "{case:?}: {} has {key} {value}, not {}", agent["id"], agent[key]);
            }
        }

        let findings = world.findings(&[&["--all-scopes"], &flags[..]].concat());
        let on = |path: &str| {
            findings
                .iter()
                .filter(|finding| world.cwd.join(finding["path"].as_str().unwrap()) == world.root.join(path))
                .collect::<Vec<_>>()
        };
        let has_error = |path: &str| on(path).iter().any(|finding| finding["severity"] == "error");
        for (path, faults) in expected["faults"].as_object().into_iter().flatten() {
            for fault in list(faults).iter().map(|fault| fault.as_str().unwrap()) {
                let is_found = match fault {
                    "skipped" | "cannot-launch" | "fails-open" => has_error(path) && on(path).len() == 1,
                    rule => on(path).iter().any(|finding| finding["rule"] == rule),
                };
                assert!(is_found, "{case:?}: {path} is {fault}, and has {:?}", column(on(path), "rule"));
            }
        }
        for path in expected["healthy"].as_array().into_iter().flatten() {
            assert!(!has_error(path.as_str().unwrap()), "{case:?}: {path} is healthy");
        }
        for finding in
            findings.iter().filter(|finding| finding["start"]["line"] == 1 && finding["start"]["column"] == 1)
        {
            let is_about_the_file =
                ["file-skipped", "frontmatter-missing", "plugin-stray-agent", "plugin-agent-unlisted"];
            assert!(is_about_the_file.iter().any(|rule| finding["rule"] == *rule), "{finding}");
        }
    }
}

/// The call that each of [`settings_samples`] denies, if its file is in force.
pub const DENIED_CALL: &str = "Bash(touch x)";

/// The settings of `fixtures/settings.json`, each with a deny rule and the verdict that Claude Code then gave.
pub fn settings_samples() -> Vec<(Value, &'static str)> {
    let record: Value =
        serde_json::from_str(&fs::read_to_string(repository_file("fixtures/settings.json")).unwrap()).unwrap();
    let mut samples = Vec::new();
    for (fate, verdict) in [("void", "ask"), ("in force", "deny")] {
        for mut settings in list(&record[fate]).iter().cloned() {
            settings["permissions"]["deny"] = [DENIED_CALL].into();
            samples.push((settings, verdict));
        }
    }
    samples
}

#[test]
fn a_wrong_value_voids_the_settings_where_it_does_in_claude_code() {
    let world = World::new();
    for (settings, verdict) in settings_samples() {
        world.write(SETTINGS, settings.to_string());
        assert_eq!(world.can("main", &[DENIED_CALL], &[]), [verdict], "{settings}");
    }
}
