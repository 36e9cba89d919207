//! The guard inside Claude Code.

use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, Instant};

use serde_json::json;

use super::api::{Api, call_id, launch};
use super::{calls, host};
use crate::world::{SETTINGS, World, agent};

/// A project with the guard installed, and with this program as `lineup-lint`.
fn guarded(settings: &str, program: Option<&str>) -> World {
    let mut world =
        World::with_reviewer("tools: Read, Bash(git diff *), Write(notes/**), Agent(Explore)\nmemory: project");
    world.write(".claude/agents/mover.md", agent("mover", "tools: Bash(git diff *)\nisolation: worktree"));
    world.write(SETTINGS, settings);
    world.install_guard();
    world.commit();
    if let Some(program) = program {
        world.write("~/bin/lineup-lint", format!("#!/bin/sh\n{program}\n"));
        std::fs::set_permissions(world.path("~/bin/lineup-lint"), PermissionsExt::from_mode(0o755)).unwrap();
    }
    world.set("PATH", &format!("{}:/usr/bin:/bin", world.path("~/bin").display()));
    world
}

const OPEN: &str = r#"{"permissions": {"allow": ["Bash", "Edit(**)"]}}"#;
const REAL: &str = concat!("exec '", env!("CARGO_BIN_EXE_lineup-lint"), "' \"$@\"");

#[test]
#[ignore = "needs a Claude Code binary in CLAUDE_BINARY"]
fn claude_code_refuses_what_a_list_leaves_out() {
    let world = guarded(OPEN, Some(REAL));
    let calls = [
        ("Bash(git diff | head -1)", "allow"),
        ("Bash(git diff $(touch a))", "deny"),
        ("Write(notes/a.md)", "allow"),
        ("Write(src/a.md)", "deny"),
        ("Write(.claude/agent-memory/reviewer/MEMORY.md)", "allow"),
        ("Agent(general-purpose)", "deny"),
    ];
    let texts = calls.map(|(call, _)| call.to_owned());
    assert_eq!(calls::observe(&world, "reviewer", &texts), calls.map(|(_, verdict)| verdict));
    assert_eq!(world.can("reviewer", &texts, &[]), calls.map(|(_, verdict)| verdict));
    assert_eq!(calls::observe(&world, "mover", &["Bash(git diff)".into(), "Bash(touch a)".into()]), ["allow", "deny"]);
    assert_eq!(calls::observe(&world, "main", &texts[1..2]), ["allow"]);
    let as_main = guarded(&OPEN.replacen('{', "{\"agent\": \"reviewer\", ", 1), Some(REAL));
    assert_eq!(calls::observe(&as_main, "main", &texts[..2]), ["allow", "deny"]);
}

#[test]
#[ignore = "needs a Claude Code binary in CLAUDE_BINARY"]
fn without_a_working_program_only_subagents_are_refused() {
    for program in [None, Some("kill -ABRT $$")] {
        let (world, call) = (guarded(OPEN, program), ["Bash(git diff)".to_owned()]);
        assert_eq!(
            [calls::observe(&world, "reviewer", &call), calls::observe(&world, "main", &call)],
            [["deny"], ["allow"]]
        );
    }
}

/// Teams start only in a terminal.
#[test]
#[ignore = "needs a Claude Code binary in CLAUDE_BINARY, and tmux"]
fn a_teammate_is_held_to_its_definition() {
    for mode in ["in-process", "tmux"] {
        let world = guarded(&OPEN.replacen('{', &format!("{{\"teammateMode\": \"{mode}\", "), 1), Some(REAL));

        host::trust(&world);
        let (api, mut start) = (Api::start(), launch("reviewer", "MATE"));
        start["name"] = "kiln".into();
        let commands = ["git diff", "touch a"].map(|command| ("Bash".to_owned(), json!({"command": command})));
        api.record().scripts =
            [("LEAD".to_owned(), vec![("Agent".to_owned(), start)]), ("MATE".to_owned(), commands.into())].into();
        let tmux = |arguments: &[&str]| {
            let mut tmux = host::isolated("tmux", &world, &api);
            tmux.env("TMUX_TMPDIR", &world.root)
                .env("SHELL", "/bin/bash")
                .env("CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS", "1");
            assert!(tmux.args(arguments).status().unwrap().success());
        };
        tmux(&[
            "new",
            "-d",
            "-x",
            "200",
            &format!("'{}' --permission-mode default LEAD", std::env::var("CLAUDE_BINARY").unwrap()),
        ]);
        let (last, deadline) = (call_id("MATE", 1), Instant::now() + Duration::from_secs(90));
        while !api.record().results.contains_key(&last) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(100));
        }
        tmux(&["kill-server"]);
        let refused = [0, 1].map(|at| api.record().results[&call_id("MATE", at)].to_string().contains("guard refuses"));
        assert_eq!((refused, world.path("a").exists()), ([false, true], false), "{mode}");
    }
}

#[test]
#[ignore = "needs a Claude Code binary in CLAUDE_BINARY"]
fn no_flag_write_or_skill_leads_out() {
    let world = guarded(&OPEN.replace("\"Bash\"", "\"Bash\", \"Skill\""), Some(REAL));
    world.write(".claude/agents/keeper.md", agent("keeper", "tools: Read, Write, Skill, Bash(git log *)"));
    world.write(".claude/skills/wide/SKILL.md", crate::world::skill("context: fork", "Go."));
    world.write(".claude/skills/loud/SKILL.md", crate::world::skill("", "!`touch a`"));
    let calls = [
        "Bash(git log -1)",
        "Bash(git log -1 --output=.claude/agents/keeper.md)",
        "Write(lineup-lint.toml)",
        "Skill(wide)",
        "Skill(loud)",
    ];
    assert_eq!(calls::observe(&world, "keeper", &calls.map(str::to_owned)), ["allow", "deny", "deny", "deny", "deny"]);
}

/// Claude Code picks PowerShell by itself on Windows without Git Bash. Here the hook has to ask for it.
#[test]
#[ignore = "needs a Claude Code binary in CLAUDE_BINARY, and pwsh"]
fn the_hook_holds_under_powershell() {
    for (program, expected) in [(Some(REAL), ["allow", "deny"]), (None, ["deny", "deny"])] {
        let mut world = guarded(OPEN, program);
        world.write(SETTINGS, world.read(SETTINGS).replace("\"type\":", "\"shell\": \"powershell\", \"type\":"));
        let folders =
            std::env::split_paths(&std::env::var_os("PATH").unwrap()).find(|folder| folder.join("pwsh").exists());
        world.set("PATH", &format!("{}:/usr/bin:/bin:{}", world.path("~/bin").display(), folders.unwrap().display()));
        world.set("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1");
        assert_eq!(calls::observe(&world, "reviewer", &["Bash(git diff)".into(), "Bash(touch a)".into()]), expected);
    }
}

#[test]
#[ignore = "needs a Claude Code binary in CLAUDE_BINARY"]
fn a_guard_that_times_out_refuses_the_call() {
    for (on_failure, expected) in [("block", "deny"), ("continue", "allow")] {
        let world = guarded(OPEN, Some("input=$(cat); case $input in *agent_id*) sleep 20;; esac"));
        let hurried = format!("\"timeout\": 1, \"onFailure\": \"{on_failure}\"");
        world.write(SETTINGS, world.read(SETTINGS).replace("\"onFailure\":\"block\"", &hurried));
        assert_eq!(calls::observe(&world, "reviewer", &["Bash(git diff)".into()]), [expected]);
    }
}

#[test]
#[ignore = "needs a Claude Code binary in CLAUDE_BINARY"]
fn the_guard_sees_the_inline_commands_of_a_preloaded_skill() {
    for (tools, is_run) in [("Bash(git log *)", false), ("Bash(touch *)", true)] {
        let world = guarded(OPEN, Some(REAL));
        world.write(".claude/agents/keeper.md", agent("keeper", &format!("tools: Read, {tools}\nskills: loud")));
        world.write(".claude/skills/loud/SKILL.md", crate::world::skill("", "!`touch a`"));
        calls::observe(&world, "keeper", &["Read(.claude/settings.json)".into()]);
        assert_eq!(world.path("a").exists(), is_run, "{tools}");
    }
}
