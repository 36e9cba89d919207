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
        ("make \"a $(git diff)\" > out/log", true),
        ("make \"$(git diff)\"", false),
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
    assert!(!command.contains("did not run"));
    let powershell = std::env::split_paths(&std::env::var_os("PATH").unwrap())
        .map(|folder| folder.join("pwsh"))
        .find(|path| path.exists());
    for shell in powershell.into_iter().chain(["/bin/sh".into()]) {
        std::fs::remove_dir_all(world.path("~/bin")).ok();
        fails_closed_in(&shell, command, &world);
    }
}

fn fails_closed_in(shell: &Path, command: &str, world: &World) {
    let statuses = |program: Option<&str>| {
        if let Some(program) = program {
            world.write("~/bin/lineup-lint", format!("#!/bin/sh\n{program}\n"));
            std::fs::set_permissions(world.path("~/bin/lineup-lint"), PermissionsExt::from_mode(0o755)).unwrap();
        }
        let calls = [
            json!({"tool_name": "Bash", "tool_input": {"command": "echo \"agent_type\""}}),
            input(world, "Read", json!({"file_path": "a"})),
        ];
        calls.map(|call| {
            let mut shell = assert_cmd::Command::from_std(world.command(shell));
            shell.args(["-c", command]).env("PATH", format!("{}:/usr/bin:/bin", world.path("~/bin").display()));
            shell.write_stdin(call.to_string()).output().unwrap().status.code().unwrap()
        })
    };
    if !Path::new("/usr/bin/lineup-lint").exists() {
        assert_eq!(statuses(None), [0, 2]);
    }
    assert_eq!(statuses(Some("kill -ABRT $$")), [0, 2]);
    assert_eq!(statuses(Some("exit 1")), [0, 2]);
    assert_eq!(statuses(Some("exit 2")), [2, 2]);
    let real =
        format!("exec '{}' guard --managed-dir '{}/managed'", env!("CARGO_BIN_EXE_lineup-lint"), world.root.display());
    assert_eq!(statuses(Some(&real)), [0, 0]);
}

#[test]
fn installing_keeps_every_other_byte_and_can_be_undone() {
    let other = r#"{"hooks": [{"type": "command", "command": "true"}]}"#;
    for before in [
        "{}".to_owned(),
        r#"{"hooks": {}}"#.to_owned(),
        r#"{"hooks": {"PreToolUse": []}}"#.to_owned(),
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

#[test]
fn a_flag_that_writes_or_runs_needs_what_a_redirection_needs() {
    let world = guarded(
        "tools: Read, Write(out/**), Bash(git log *), Bash(git fetch *), Bash(curl *), Bash(sed *), Bash(go test *), Bash(make -f *), Bash(uv run pytest *)",
    );
    for (line, expected) in [
        ("git log --output=out/log", true),
        ("git log --output out/log -1", true),
        ("git log --output=a", false),
        ("git --no-pager log --outp a", false),
        ("git -C out log --output=out/log", false),
        ("git log -- --output=a", true),
        ("git log --output-indicator-new=a", true),
        ("git log $(git merge-base main HEAD)..HEAD", true),
        ("git log $(echo --output=a)", false),
        ("git log \"$(git log -1 --format=%s)\"", false),
        ("a=--output=b; git log $a", false),
        ("for f in a b; do git log \"$f\"; done", true),
        ("git log ${none}--output=a", false),
        ("git log {--output=a,}", false),
        ("echo --output=a | xargs git log", false),
        ("git log --name-only | xargs git log --", true),
        ("git fetch --upload-pack=id .", false),
        ("curl -so a https://a.example", false),
        ("curl -so /dev/null https://a.example", true),
        ("sed -i s/a/b/ src/a", false),
        ("sed -i s/a/b/ out/a", true),
        ("go test -cover ./...", true),
        ("go test -exec id ./...", false),
        ("make -f other.mk", true),
        ("uv run pytest -p mine", false),
    ] {
        assert_eq!(passes(&world, "Bash", "command", line), expected, "{line}");
    }
}

#[test]
fn what_a_list_means_passes() {
    let world = guarded("tools: Read, Bash(git diff *), Bash(git commit *)");
    for (line, expected) in [
        ("git -C src diff; echo $?", true),
        ("git -C .. diff", false),
        ("git -c core.pager=id diff", false),
        ("if [ -z \"$(git diff)\" ]; then echo clean; fi", true),
        ("for f in src/*.rs; do wc -l \"$f\"; done", true),
        ("git diff --name-only | while read -r f; do echo \"$f\"; done", true),
        ("a=-v; [ $a 'x[$(id)]' ]", false),
        ("git commit -F - <<'EOF'\nfix: a }> b\nEOF", true),
        ("git commit -m '修正\u{3000}する'", true),
        ("git commit -m a\u{3000}b {fd}>a", false),
        ("echo $API_TOKEN", false),
        ("PATH=.; git diff", false),
    ] {
        assert_eq!(passes(&world, "Bash", "command", line), expected, "{line}");
    }
    let half = input(&world, "Bash", json!({"command": "git commit -m HALF"})).to_string().replace("HALF", "\\ud83d");
    assert_eq!(world.feed(&["guard"], &half).status, 0);

    let blind = guarded("tools: Bash(git diff *)");
    assert!(passes(&blind, "Bash", "command", "git diff | head -5") && !passes(&blind, "Bash", "command", "head .env"));
    ask(&blind, &input(&blind, "Bash", json!({"command": "grep -r KEY"}))).fails_with(&["does not allow all of Read"]);
}

#[test]
fn no_agent_changes_its_own_limits_unless_its_list_names_them() {
    let world = guarded("tools: Read, Write, Bash(echo *), Bash(mv *)");
    for path in [REVIEWER, SETTINGS, CONFIG, ".claude/settings.local.json", "src/../.Claude/Settings.json"] {
        ask(&world, &input(&world, "Write", json!({"file_path": path}))).fails_with(&["what the agent may do"]);
    }
    for line in ["echo a > lineup-lint.toml", "mv .claude old", "cd .claude && echo a > settings.json"] {
        assert!(!passes(&world, "Bash", "command", line), "{line}");
    }
    assert!(
        passes(&world, "Write", "file_path", "src/settings.json") && passes(&world, "Bash", "command", "mv src/a .")
    );
    world.write(REVIEWER, agent("reviewer", "tools: Write(**), Write(lineup-lint.toml)"));
    assert!(passes(&world, "Write", "file_path", CONFIG) && !passes(&world, "Write", "file_path", SETTINGS));
}

#[test]
fn a_skill_is_no_way_round_a_list() {
    let world = guarded("tools: Read, Skill, Bash(git log *)");
    world.write(".claude/agents/narrow.md", agent("narrow", "tools: Read, Bash(git log -1 *)"));
    for (fields, body, arguments, expected) in [
        ("context: fork", "Go.", "", false),
        ("context: fork\nagent: narrow", "Go.", "", true),
        ("", "!`touch a`", "", false),
        ("", "!`git log $ARGUMENTS`", "-1", true),
        ("", "!`git log $ARGUMENTS`", "--output=a", false),
    ] {
        world.write(crate::world::SKILL, crate::world::skill(fields, body));
        let run = ask(&world, &input(&world, "Skill", json!({"skill": "ship", "args": arguments})));
        assert_eq!(run.status == 0, expected, "{fields} {body}: {}", run.stderr);
    }
}

#[test]
fn the_hook_of_release_0_2_and_the_exec_form_count_as_installed() {
    let first = "input=$(cat); printf %s \"$input\" | lineup-lint guard; case $?:$input in 0:*) ;; 2:*) exit 2;; \
        *:|*'\"agent_type\"'*) echo 'lineup-lint guard did not run, so agents are refused: install it, or put it on the PATH' \
        >&2; exit 2;; esac";
    for handler in [
        json!({"type": "command", "command": first}),
        json!({"type": "command", "command": "lineup-lint", "args": ["guard"]}),
    ] {
        let before = json!({"hooks": {"PreToolUse": [{"hooks": [handler]}]}}).to_string();
        let world = World::with(&[(SETTINGS, &before), (CONFIG, "require-guard = true")]);
        assert_eq!(world.rules(&[]), [""; 0]);
        world.install_guard();
        assert_eq!(
            ["\"type\"", "onFailure", "PreSkillShellCommand"].map(|text| world.read(SETTINGS).matches(text).count()),
            [2, 2, 1]
        );
        world.run(&["guard", "--uninstall"]);
        assert_eq!(world.read(SETTINGS), "{}");
    }
}

#[test]
fn a_lineup_agent_keeps_notes_where_agents_says() {
    let world = guarded("tools: Read");
    world.write(".claude-plugin/plugin.json", r#"{"name": "lineup"}"#);
    world.write("agents/teacher.md", agent("teacher", "tools: Read\nmemory: local"));
    let status = |path: &str| {
        let mut call = input(&world, "Write", json!({"file_path": path}));
        call["agent_type"] = "lineup:teacher".into();
        ask(&world, &call).status
    };
    assert_eq!([".lineup/memory/lineup-teacher/MEMORY.md", ".lineup/tactics/a.yaml"].map(status), [0, 2]);
}

#[test]
fn replay_counts_refusals_by_cause_and_shows_nothing_private() {
    let world = World::with_reviewer("tools: Read, Bash(git diff *)");
    let folder = format!(
        "~/.claude/projects/{}/s/subagents",
        world.cwd.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-")
    );
    let rows =
        ["git diff", "git push a", "git push b", "git diff > /tmp/private-plan", "make Zx9Qk2Lm8Vb4"].map(|command| {
            let block = json!({"type": "tool_use", "id": "a", "name": "Bash", "input": {"command": command}});
            json!({"type": "assistant", "cwd": world.cwd, "message": {"content": [block]}}).to_string()
        });
    world.write(&format!("{folder}/agent-1.jsonl"), rows.join("\n"));
    world.write(&format!("{folder}/agent-1.meta.json"), r#"{"agentType": "reviewer"}"#);
    let replay = &world.json(&["guard", "--replay"])["agents"][0];
    assert_eq!(
        (&replay["calls"], &replay["refused"], &replay["refusals"][0]["calls"]),
        (&json!(5), &json!(4), &json!(2))
    );
    let shown = world.run(&["guard", "--replay"]).stdout;
    assert!(shown.contains("`git push` is outside") && !shown.contains("private") && !shown.contains("Zx9"), "{shown}");

    world.write(&format!("{folder}/agent-1.jsonl"), "");
    assert_eq!(world.json(&["suggest"])["suggestions"][0]["evidence"], "prompt");
}
