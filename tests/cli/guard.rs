use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use serde_json::{Value, json};

use crate::world::{CONFIG, REVIEWER, Run, SETTINGS, World, agent};

fn guarded(fields: &str) -> World {
    let mut world = World::with_reviewer(fields);
    world.set("CLAUDE_PROJECT_DIR", &world.cwd.clone().to_string_lossy());
    world.install_guard();
    world
}

fn input(world: &World, tool: &str, input: Value) -> Value {
    json!({"cwd": world.cwd, "agent_id": "a1", "agent_type": "reviewer", "tool_name": tool, "tool_input": input})
}

fn ask(world: &World, input: &Value) -> Run {
    let run = world.feed(&["guard"], &input.to_string());
    assert_eq!(run.stdout, "", "it never approves");
    run
}

fn passes(world: &World, tool: &str, key: &str, value: &str) -> bool {
    ask(world, &input(world, tool, json!({key: value}))).status == 0
}

#[test]
fn a_line_passes_only_if_every_command_is_listed() {
    let world = guarded("tools: Read, Monitor, PowerShell, Bash(git diff:*), Bash(make *), Write(out/**)");
    for (line, expected) in [
        ("git diff HEAD | head -5", true),
        ("timeout 5 make a 2>&1 >/dev/null", true),
        ("make \"$(git diff)\" > out/log", true),
        ("make a\ntouch b", false),
        ("make `touch b`", false),
        ("make <(touch b)", false),
        ("make <<E\n$(touch b)\nE", false),
        ("make > src/a", false),
        ("cd src && make > out/log", false),
        ("PAGER=touch git diff", false),
        ("find . -delete", false),
        ("make 'open", false),
    ] {
        assert_eq!(passes(&world, "Bash", "command", line), expected, "{line}");
        assert_eq!(passes(&world, "Monitor", "command", line), expected, "{line}");
        assert_eq!(world.can("reviewer", &[format!("Bash({line})")], &[]) != ["deny"], expected, "{line}");
    }
    assert!(!passes(&world, "PowerShell", "command", "make a") && !passes(&world, "Bash", "other", "make a"));
    ask(&world, &input(&world, "Bash", json!({"command": "rm a"})))
        .fails_with(&["`rm` is outside", "`Bash(git diff:*)` and `Bash(make *)`"]);
}

#[test]
fn paths_are_resolved_wherever_the_session_has_moved() {
    let world = guarded("tools: Write(notes/**)\nmemory: project");
    world.write("src/deep/a", "");
    world.write("notes/a", "");
    symlink("../src/deep", world.path("notes/link")).unwrap();
    for (cwd, path, expected) in [
        (".", "notes/new/a.md", true),
        (".", ".claude/agent-memory/reviewer/MEMORY.md", true),
        (".", ".claude/agent-memory/other/MEMORY.md", false),
        (".", "notes/../src/a", false),
        (".", "notes/link/a", false),
        (".", "notes/link/../b", false),
        ("src", "notes/a.md", false),
        ("src", "../notes/a.md", true),
        (".claude/worktrees/w", "notes/a.md", true),
        (".claude/worktrees/w", "src/a.md", false),
    ] {
        let mut call = input(&world, "Write", json!({"file_path": world.path(cwd).join(path)}));
        call["cwd"] = json!(world.path(cwd));
        assert_eq!(ask(&world, &call).status == 0, expected, "{path} from {cwd}");
    }
}

#[test]
fn a_role_binds_an_agent_without_a_list() {
    let world = guarded("model: haiku");
    world
        .write(CONFIG, "[[role]]\nagents = [\"reviewer\"]\nallow = [\"read\", \"Bash(git add *)\", \"Edit(docs/**)\"]");
    assert!(passes(&world, "Bash", "command", "git add . && ls") && passes(&world, "Write", "file_path", "docs/a"));
    assert!(!passes(&world, "Bash", "command", "git push") && !passes(&world, "mcp__db__drop", "table", "a"));
    assert!(world.rules(&[]).contains(&"role-exceeded".into()));
    world.write(REVIEWER, agent("reviewer", "tools: Read, Bash(git add -u *), Write(docs/api/**)"));
    assert_eq!(world.rules(&[]), [""; 0]);
    world.run(&["guard", "--uninstall"]);
    assert_eq!(world.rules(&["--select", "policy"]), ["role-exceeded", "role-exceeded"]);
}

#[test]
fn a_teammate_a_plugins_agent_and_a_main_agent_are_held_too() {
    let world = guarded("tools: Bash(make *)");
    let call = |keys: Value| {
        let mut call = json!({"cwd": world.cwd, "tool_name": "Bash", "tool_input": {"command": "rm a"}});
        call.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
        ask(&world, &call).status
    };
    assert_eq!((call(json!({})), call(json!({"agent_type": "reviewer"}))), (0, 2));
    assert_eq!(call(json!({"agent_id": "a1", "agent_type": "general-purpose"})), 0);

    // The lead may give a teammate any name, even a wider agent's.
    let teammate = json!({"session_id": "s", "transcript_path": world.path("~/s.jsonl"), "agent_id": "aExplore-1", "agent_type": "Explore"});
    let team = json!({"leadSessionId": "s", "members": [{"name": "Explore", "agentType": "reviewer"}]});
    assert_eq!(call(teammate.clone()), 0);
    world.write("~/.claude/teams/t/config.json", team.to_string());
    assert_eq!(call(teammate.clone()), 2);
    world.write("~/.claude/teams/t/config.json", "{}");
    world.write(
        "~/s/subagents/agent-aExplore-1.meta.json",
        r#"{"agentType": "Explore", "customAgentType": "reviewer"}"#,
    );
    assert_eq!(call(teammate), 2);

    world.write(".claude-plugin/plugin.json", r#"{"name": "kit"}"#);
    world.write("agents/a.md", agent("a", "tools: Bash(make *)"));
    assert_eq!(call(json!({"agent_id": "a1", "agent_type": "kit:a"})), 2);
}

#[test]
fn what_cannot_be_read_refuses_a_subagent_but_not_the_main_session() {
    let world = guarded("tools: Read");
    let huge = |keys: &str| {
        format!("{{\"tool_name\":\"Write\",\"tool_input\":{{\"content\":\"{}\"}}{keys}}}", "a".repeat(17 << 20))
    };
    world.feed(&["guard"], &huge(",\"agent_id\":\"a1\"")).fails_with(&["larger than"]);
    assert_eq!(world.feed(&["guard"], &huge("")).status, 0);
    for text in ["", "no", "[]", "{\"agent_type\":\"reviewer\",\"tool_name\":"] {
        world.feed(&["guard"], text).fails_with(&["not the JSON"]);
    }
    let call = input(&world, "Read", json!({"file_path": "a"}));
    world.write(CONFIG, "[[role]");
    ask(&world, &call).fails_with(&["configuration is invalid"]);
    world.write(CONFIG, "");
    for text in ["---\nname: reviewer\ntools: [Read\n\tx: \"\n---\n".to_owned(), "a".repeat(2 << 20)] {
        world.write(REVIEWER, text);
        ask(&world, &call).fails_with(&["cannot be read"]);
        assert_eq!(ask(&world, &json!({"agent_type": "reviewer", "tool_name": "Read"})).status, 0);
    }
}

#[test]
fn the_installed_command_fails_closed_when_the_program_is_missing_or_crashes() {
    let world = guarded("tools: Read");
    let settings: Value = serde_json::from_str(&world.read(SETTINGS)).unwrap();
    let command = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
    let statuses = |program: Option<&str>| {
        if let Some(program) = program {
            world.write("~/bin/lineup-lint", format!("#!/bin/sh\n{program}\n"));
            std::fs::set_permissions(world.path("~/bin/lineup-lint"), PermissionsExt::from_mode(0o755)).unwrap();
        }
        let calls = [
            json!({"tool_name": "Bash", "tool_input": {"command": "echo \"agent_type\""}}),
            input(&world, "Read", json!({"file_path": "a"})),
        ];
        calls.map(|call| {
            let mut shell = assert_cmd::Command::from_std(world.command("/bin/sh"));
            shell.args(["-c", command]).env("PATH", format!("{}:/usr/bin:/bin", world.path("~/bin").display()));
            shell.write_stdin(call.to_string()).output().unwrap().status.code().unwrap()
        })
    };
    if !Path::new("/usr/bin/lineup-lint").exists() {
        assert_eq!(statuses(None), [0, 2]);
    }
    assert_eq!(statuses(Some("kill -ABRT $$")), [0, 2]);
    assert_eq!(statuses(Some("exit 1")), [0, 2]);
    let real =
        format!("exec '{}' guard --managed-dir '{}/managed'", env!("CARGO_BIN_EXE_lineup-lint"), world.root.display());
    assert_eq!(statuses(Some(&real)), [0, 0]);
}

#[test]
fn installing_keeps_every_other_byte_and_can_be_undone() {
    let other = r#"{"hooks": [{"type": "command", "command": "true"}]}"#;
    for before in [
        "{}".to_owned(),
        "\u{feff}{\r\n\t\"model\" :\"opus\",\r\n\t\"z\": 1.0e3\r\n}\r\n".to_owned(),
        format!("{{\n    \"hooks\": {{\n        \"Stop\": [{other}]\n    }}\n}}"),
        format!("{{\"hooks\":{{\"PreToolUse\":[ {other} ]}}}}\n"),
    ] {
        let world = World::with(&[(SETTINGS, &before), (CONFIG, "require-guard = true")]);
        assert!(world.run(&["guard", "--install", "--dry-run"]).stdout.starts_with("--- a/.claude/settings.json"));
        assert_eq!((world.read(SETTINGS), world.rules(&[])), (before.clone(), vec!["guard-missing".into()]));
        world.install_guard();
        let after = world.read(SETTINGS);
        world.install_guard();
        assert_eq!((world.read(SETTINGS), world.rules(&[])), (after.clone(), Vec::new()));
        assert_eq!(after.matches("\r\n").count(), if before.contains('\r') { after.matches('\n').count() } else { 0 });
        world.run(&["guard", "--uninstall"]);
        assert_eq!(world.read(SETTINGS), before);
    }
    let world = World::with(&[(SETTINGS, "{\"a\": 1,}")]);
    world.run(&["guard", "--install"]).fails_with(&["not valid"]);
    assert_eq!(world.read(SETTINGS), "{\"a\": 1,}");
}

#[test]
fn switching_hooks_off_undoes_the_guard() {
    let world = guarded("tools: Bash(make *)");
    world.write(CONFIG, "require-guard = true");
    world.write(".claude/settings.local.json", r#"{"disableAllHooks": true}"#);
    assert_eq!(world.rules(&[]), ["tool-specifier-ignored", "guard-missing"]);
    assert_eq!(world.rules(&["--isolated"]), [""; 0]);
    world.commit();
    assert_eq!(world.rules(&["--isolated"]), ["tool-specifier-ignored", "guard-missing"]);
}
