//! Faults that people have reported, each beside the form that works, and the team as it really runs.

use serde_json::json;

use crate::world::{REVIEWER, SETTINGS, SKILL, World, agent, hook, skill};

fn visible(files: &[(&str, String)]) -> String {
    let world = World::new();
    files.iter().for_each(|(path, text)| world.write(path, text));
    let findings = world.findings(&["--allow-empty"]).into_iter().filter(|finding| finding["severity"] != "note");
    findings.map(|finding| finding["rule"].as_str().unwrap().to_owned()).collect::<Vec<_>>().join(" ")
}

/// The files get the rule's finding, and none once `wrong` in them is replaced by `right`.
#[track_caller]
fn assert_mended(rule: &str, files: &[(&str, String)], wrong: &str, right: &str) {
    assert_eq!(visible(files), rule, "{files:?}");
    let mended: Vec<_> = files.iter().map(|(path, text)| (*path, text.replace(wrong, right))).collect();
    assert_eq!(visible(&mended), "", "{mended:?}");
}

#[test]
fn hooks_that_cannot_start_or_whose_output_is_dropped() {
    let printing = |event, output: &str| [(SETTINGS, hook(event, "", &format!("echo '{output}'")))];
    let context = r#"{"hookSpecificOutput": {"hookEventName": "Stop", "additionalContext": "a"}}"#;
    assert_mended("hook-reason-lost", &printing("SessionStart", context), "Stop", "SessionStart");
    assert_mended(
        "hook-reason-lost",
        &printing("SessionStart", &context.replace("hookEventName", "name").replace("Stop", "SessionStart")),
        "name",
        "hookEventName",
    );
    assert_mended(
        "hook-reason-lost",
        &printing("PreCompact", &context.replace("Stop", "PreCompact")),
        "PreCompact",
        "SessionStart",
    );
    assert_mended("hook-never-fires", &[(SETTINGS, hook("SessionStart", "start$", "date"))], "start$", "startup");
    let asking = json!({"hooks": {"SessionEnd": [{"hooks": [{"type": "prompt", "prompt": "Done?"}]}]}}).to_string();
    assert_mended("hook-never-fires", &[(SETTINGS, asking)], "SessionEnd", "Stop");
    let script = |command| [(SETTINGS, hook("Stop", "", command)), ("a/b.sh", "date\n".to_owned())];
    assert_mended("hook-script-missing", &script(r#"sh "$CLAUDE_PROJECT_DIR"\a\b.sh"#), r"\\a\\b", "/a/b");
    let with_crlf = [(SETTINGS, hook("Stop", "", r#"sh "$CLAUDE_PROJECT_DIR"/b.sh"#)), ("b.sh", "date\r\n".to_owned())];
    assert_mended("hook-script-missing", &with_crlf, "\r", "");
    assert_eq!(visible(&[(SETTINGS, hook("Stop", "", "bunx prettier@3.5.3 --write ."))]), "");
}

#[test]
fn values_that_are_dropped_or_never_expanded() {
    let settings = |value: serde_json::Value| [(SETTINGS, value.to_string())];
    assert_mended("settings-invalid", &settings(json!({"effortLevel": "max"})), "max", "xhigh");
    assert_mended(
        "settings-invalid",
        &settings(json!({"allowedMcpServers": [{"serverName": "plugin:a:b"}]})),
        "plugin:a:",
        "",
    );
    assert_mended("config-misplaced", &settings(json!({"effort": "high"})), "effort", "effortLevel");
    assert_mended("variable-not-expanded", &settings(json!({"env": {"PATH": "bin:$PATH"}})), "$PATH", "/usr/bin");
    assert_eq!(visible(&settings(json!({"env": {"PRICE": "US$DOLLARS"}}))), "");
    let server = |word| json!({"mcpServers": {"a": {"command": "node", "args": [word]}}}).to_string();
    assert_mended(
        "variable-not-expanded",
        &[(".mcp.json", server("$HOME/a.js")), (SETTINGS, "{}".to_owned())],
        "$HOME",
        "${HOME}",
    );
    let plugin = [
        ("kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#.to_owned()),
        ("kit/.mcp.json", server("./a.js")),
        ("kit/a.js", "1".to_owned()),
    ];
    assert_mended("variable-not-expanded", &plugin, "./a.js", "${CLAUDE_PLUGIN_ROOT}/a.js");
    let market =
        json!({"name": "m", "owner": {"name": "o"}, "plugins": [{"name": "a", "source": "github:a/b"}]}).to_string();
    assert_mended(
        "plugin-manifest-invalid",
        &[(".claude-plugin/marketplace.json", market)],
        "\"github:a/b\"",
        r#"{"source": "github", "repo": "a/b"}"#,
    );
}

#[test]
fn instructions_and_skills_that_do_not_load() {
    assert_mended(
        "linked-file-missing",
        &[("CLAUDE.md", "See @docs/a.md, and ask @ann about `@b.md`.".to_owned())],
        "@docs/a.md",
        "",
    );
    let linking =
        [(SKILL, skill("", "Read [this](references/a.md).")), (".claude/skills/ship/references/b.md", "B".to_owned())];
    assert_mended("linked-file-missing", &linking, "a.md", "b.md");
    assert_mended(
        "rule-file-unscoped",
        &[(".claude/rules/a.md", "---\npaths:\n  - **/*.ts\n---\nA".to_owned())],
        "**/*.ts",
        "\"**/*.ts\"",
    );
    let manual = skill("disable-model-invocation: true", "Ship.");
    assert_mended(
        "skill-cannot-run",
        &[(SKILL, manual.replace("---\nShip", "user-invocable: false\n---\nShip"))],
        "false",
        "true",
    );
    let calling = (
        ".claude/skills/lead/SKILL.md",
        "---\ndescription: Leads.\n---\nUse the Skill tool to invoke `ship`.".to_owned(),
    );
    assert_mended("skill-cannot-run", &[(SKILL, manual), calling], "Use the", "Never use the");
}

#[cfg(unix)]
#[test]
fn a_script_that_is_a_pipe_is_reported_and_not_opened() {
    let world = World::with(&[(SETTINGS, &hook("Stop", "", r#"sh "$CLAUDE_PROJECT_DIR"/h.sh"#))]);
    assert!(world.command("mkfifo").arg("h.sh").status().unwrap().success());
    assert_eq!(world.rules(&[]), ["hook-script-missing"]);
}

#[test]
fn an_agent_runs_on_the_model_of_whoever_launches_it() {
    let world = World::with_reviewer("tools: Read\neffort: low");
    assert_eq!(world.agent("reviewer", &[])["runs_on"], json!(["default"]));
    world.write(SETTINGS, r#"{"model": "opus"}"#);
    world.write(".claude/agents/lead.md", agent("lead", "tools: Agent\nmodel: haiku"));
    let reviewer = world.agent("reviewer", &[]);
    assert_eq!((&reviewer["runs_on"], &reviewer["effort"]), (&json!(["haiku", "opus"]), &json!("low")));
}

#[test]
fn a_weaker_agent_that_writes_a_stronger_ones_memory_is_reported_until_the_guard_is_there() {
    let world = World::with(&[
        (REVIEWER, &agent("reviewer", "tools: Read, WebFetch\nmemory: project")),
        (".claude/agents/deployer.md", &agent("deployer", "tools: Read, Write, Edit, Bash\nmemory: project")),
    ]);
    let severities = || crate::world::column(&world.findings(&["--select", "memory-writable-by-others"]), "severity");
    assert_eq!(severities(), ["warning"]);
    assert!(crate::world::list(&world.agent("deployer", &[])["memory_writers"]).contains(&json!("reviewer")));
    assert!(world.run(&["agents", "--format", "markdown"]).stdout.contains("writes its memory"));
    world.install_guard();
    assert_eq!(severities(), [""; 0]);
}

#[test]
fn hooks_whose_verdict_or_path_is_not_understood() {
    let answering = |event, verdict: &str| {
        let answer = json!({"hookSpecificOutput": {"hookEventName": event, "permissionDecision": verdict}});
        [(SETTINGS, hook(event, "Bash", &format!("echo '{answer}'")))]
    };
    for wrong in ["block", "Deny", "denied", "reject"] {
        assert_mended("hook-cannot-block", &answering("PreToolUse", wrong), wrong, "deny");
    }
    assert_mended("hook-reason-lost", &answering("PostToolUse", "deny"), "PostToolUse", "PreToolUse");
    for (wrong, right) in [
        ("'~/a.sh'", "~/a.sh"),
        ("%CLAUDE_PROJECT_DIR%/a.sh", "~/a.sh"),
        ("${CLAUDE_PLUGIN_ROOT}/a.sh", "${CLAUDE_PLUGIN_ROOT:-/opt}a.sh"),
    ] {
        assert_mended("hook-script-missing", &[(SETTINGS, hook("Stop", "", &format!("sh {wrong}")))], wrong, right);
    }
    assert_eq!(visible(&[(SETTINGS, hook("Stop", "", "cmd /c %USERPROFILE%/a.cmd; echo '~/a.sh'"))]), "");
}

#[test]
fn servers_written_for_another_product() {
    let defining = |server: serde_json::Value| {
        [(".mcp.json", json!({"mcpServers": {"a": server}}).to_string()), (SETTINGS, "{}".to_owned())]
    };
    assert_mended("mcp-config-invalid", &defining(json!({"command": "node a.js"})), "node a.js", "/opt/my tools/a");
    assert_mended("mcp-config-invalid", &defining(json!({"command": "a", "disabled": true})), "true", "false");
    assert_mended("mcp-config-invalid", &defining(json!({"command": "a", "cwd": "server"})), "\"server\"", "\".\"");
}

#[test]
fn files_and_values_that_never_take_effect() {
    let manifest = (".claude-plugin/plugin.json", r#"{"name": "kit"}"#.to_owned());
    let inside = [manifest.clone(), (".claude-plugin/agents/a.md", agent("a", "tools: Read"))];
    assert_eq!(visible(&inside), "plugin-manifest-invalid");
    let listing = (manifest.0, r#"{"name": "kit", "agents": ["./.claude-plugin/agents/a.md"]}"#.to_owned());
    assert_eq!(visible(&[listing, inside[1].clone()]), "");
    let events = r#"{"Stop": [{"hooks": [{"type": "command", "command": "date"}]}]}"#;
    let unwrapped = [manifest.clone(), ("hooks/hooks.json", events.to_owned())];
    assert_mended("hook-invalid", &unwrapped, events, &format!(r#"{{"hooks": {events}}}"#));
    let depending = [(manifest.0, r#"{"name": "kit", "dependencies": {}}"#.to_owned())];
    assert_mended("plugin-manifest-invalid", &depending, "{}", "[]");

    let beside_settings = |path| visible(&[(SETTINGS, "{}".to_owned()), (path, "Use tabs.".to_owned())]);
    assert_eq!(
        [".claude/rules/a.mdc", ".claude/CLAUDE.local.md", "claude.md"].map(beside_settings),
        ["config-misplaced", "config-misplaced", "path-case"]
    );
    let setting = |settings: serde_json::Value| [(SETTINGS, settings.to_string())];
    assert_mended("model-invalid", &setting(json!({"model": "sonet"})), "sonet", "default");
    assert_mended(
        "model-retired",
        &setting(json!({"model": "claude-3-opus-20240229"})),
        "claude-3-opus-20240229",
        "opusplan",
    );
    assert_mended("variable-not-expanded", &setting(json!({"env": {"PYTHONPATH": "~/lib"}})), "~", "/opt");
}

#[test]
fn hooks_that_look_for_their_input_in_the_wrong_place() {
    for (event, wrong, right) in [
        ("PreToolUse", "jq -r '.command'", "jq -r '.tool_input.command'"),
        ("PreToolUse", "jq -r .input.file_path", "jq -r .input.file_path state.json"),
        ("PostToolUse", "jq .tool_output", "jq '.tool_response // .tool_output'"),
        ("UserPromptSubmit", "echo \"$INPUT\" | jq .message", "curl -s localhost | jq .message"),
        ("UserPromptSubmit", "jq -r .user_prompt", "jq -r .prompt"),
        ("Stop", "a=$(jq -r .cwd)\nb=$(jq -r .session_id)", "a=$(cat)\nb=$(jq -r .session_id <<< \"$a\")"),
    ] {
        let running = |text: &str| {
            [(SETTINGS, hook(event, "", "bash \"$CLAUDE_PROJECT_DIR\"/a.sh")), ("a.sh", format!("{text}\n"))]
        };
        assert_eq!([wrong, right].map(|text| visible(&running(text))), ["hook-input-unset", ""], "{wrong}");
    }
}

#[test]
fn names_that_are_one_slip_from_the_right_one() {
    let text = agent("a", "tools: Read");
    assert_eq!(visible(&[(".claude/agent/a.md", text.clone())]), "config-misplaced");
    assert_eq!(visible(&[(".claude/agent/a.md", text.clone()), (".claude/agents/a.md", text)]), "");
    assert_eq!(visible(&[(".claude/settings.jsonc", "{\"model\": \"opus\"}".to_owned())]), "config-misplaced");
    let rules = [(SETTINGS, json!({"permissions": {"allow": ["Bash(git add :*)"]}}).to_string())];
    assert_mended("permission-rule-misses", &rules, " :*", ":*");
    let denying = |rule: &str| [(SETTINGS, json!({"permissions": {"deny": [rule]}}).to_string())];
    assert_mended("permission-rule-misses", &denying("Edit(.env.[!e]*)"), "[!e]", "");
    assert_mended("permission-rule-misses", &denying("Edit(keys\\a.pem)"), "\\\\", "/");
    let running =
        skill("", "Run `python3 ${CLAUDE_SKILL_DIR}/scripts/b.py`, which writes ${CLAUDE_SKILL_DIR}/out.json.");
    let files = [(".claude/skills/s/SKILL.md", running), (".claude/skills/s/scripts/a.py", "pass\n".to_owned())];
    assert_mended("linked-file-missing", &files, "b.py", "a.py");
}
