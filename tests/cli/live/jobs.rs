//! Whole jobs inside Claude Code: the plugin, a hardened project, and the model that an agent inherits.

use std::process::Stdio;

use serde_json::{Value, json};

use super::api::{Api, call_id, launch};
use super::{calls, host};
use crate::world::{SETTINGS, World, agent, allowing, copy_folder, repository_file};

/// Plays the calls as the main session, and gives everything that Claude Code printed.
fn play(world: &World, api: &Api, flags: &[&str], calls: Vec<(String, Value)>) -> String {
    api.record().scripts.insert("PLAYED".to_owned(), calls);
    host::trust(world);
    let mut command = host::isolated("timeout", world, api);
    command.args([
        "120",
        &std::env::var("CLAUDE_BINARY").unwrap(),
        "--print",
        "PLAYED",
        "--verbose",
        "--output-format",
        "stream-json",
    ]);
    String::from_utf8(command.args(flags).stdin(Stdio::null()).output().unwrap().stdout).unwrap()
}

#[test]
#[ignore = "needs a Claude Code binary in CLAUDE_BINARY"]
fn the_plugin_is_valid_and_sends_a_finding_back_to_the_model() {
    let (mut world, api) = (World::new(), Api::start());
    for folder in ["plugin", ".claude-plugin"] {
        copy_folder(&repository_file(folder), &world.path(&format!("~/kit/{folder}")));
    }
    for path in ["~/kit", "~/kit/plugin"] {
        let mut command = host::isolated(&std::env::var("CLAUDE_BINARY").unwrap(), &world, &api);
        let output = command.args(["plugin", "validate"]).arg(world.path(path)).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    }

    let plugin = world.path("~/kit/plugin");
    let flags = ["--plugin-dir", plugin.to_str().unwrap(), "--permission-mode", "acceptEdits"];
    world.write("kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#);
    let writing = |name: &str| {
        let input = json!({"file_path": world.cwd.join(format!("kit/agents/{name}.md")), "content": agent(name, "tools: Read\nmodel: sonet")});
        vec![("Write".to_owned(), input)]
    };
    let (first, second) = (writing("first"), writing("second"));
    play(&world, &api, &flags, first);
    assert!(world.path("kit/agents/first.md").exists() && !api.record().last_request.contains("model-invalid"));

    let folder = std::path::Path::new(env!("CARGO_BIN_EXE_lineup-lint")).parent().unwrap();
    world.set("PATH", &format!("{}:/usr/bin:/bin", folder.display()));
    let api = Api::start();
    play(&world, &api, &flags, second);
    assert!(api.record().last_request.contains("error[model-invalid]"));
}

#[test]
#[ignore = "needs a Claude Code binary in CLAUDE_BINARY, make, bubblewrap and socat"]
fn a_hardened_project_still_runs_its_tests() {
    let world = World::with(&[
        (SETTINGS, &allowing(&["Edit(/**)", "Bash(make *)", "Bash(python3 *)"])),
        ("Makefile", "test:\n\ttouch passed\n\t-touch ~/escaped\n"),
    ]);
    world.commit();
    assert_eq!(world.run(&["harden", "any-code", "--keep", "make test", "--write"]).status, 0);
    assert_eq!(calls::observe(&world, "main", &["Bash(make test)".to_owned()]), ["allow"]);
    assert!(world.path("passed").exists() && !world.path("~/escaped").exists());
}

#[test]
#[ignore = "needs a Claude Code binary in CLAUDE_BINARY"]
fn an_agent_that_inherits_runs_on_the_predicted_model() {
    for (settings, expected) in [
        (json!({"model": "opus"}), "opus"),
        (json!({"model": "opus", "env": {"ANTHROPIC_MODEL": "sonnet"}}), "sonnet"),
        (json!({"model": "opus", "env": {"ANTHROPIC_MODEL": "sonnet"}, "agent": "lead"}), "haiku"),
    ] {
        let (world, api) = (World::with_reviewer("tools: Read"), Api::start());
        world.write(SETTINGS, settings.to_string());
        world.write(
            ".claude/agents/lead.md",
            agent("lead", if expected == "haiku" { "model: haiku" } else { "tools: Read" }),
        );
        api.record()
            .scripts
            .insert("INNER".to_owned(), vec![("Read".to_owned(), json!({"file_path": world.path(SETTINGS)}))]);
        play(&world, &api, &[], vec![("Agent".to_owned(), launch("reviewer", "INNER"))]);
        assert!(api.record().results.contains_key(&call_id("INNER", 0)));
        assert_eq!(api.record().models["INNER"], format!("pinned-{expected}"), "{settings}");
        assert_eq!(world.agent("reviewer", &[])["runs_on"], json!([expected]));
    }
}
