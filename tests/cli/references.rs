use serde_json::json;

use crate::world::{SETTINGS, World, agent, column, hook};

const MANIFEST: (&str, &str) = (".claude-plugin/plugin.json", r#"{"name": "kit"}"#);

#[test]
fn hooks_are_judged_by_what_they_cost() {
    for (settings, severity, consequence) in [
        (r#"{"hooks": {"PreToolUse": [{"command": "x"}]}}"#.to_owned(), "error", "ignores this whole file"),
        (r#"{"hooks": {"Stop": [{"command": "x"}]}}"#.to_owned(), "error", "a hook does not run"),
        (hook("preToolUse", "", "x"), "error", "not a hook event"),
        (hook("PreToolUse", "Edit|(", "x"), "error", "regular expression"),
        (hook("PreToolUse", "bash", "x"), "warning", "not a tool"),
        (hook("PreSomethingNew", "", "x"), "warning", "not a hook event"),
    ] {
        let findings = World::with(&[(SETTINGS, &settings)]).findings(&[]);
        assert_eq!(column(&findings, "severity"), [severity], "{settings}");
        assert!(findings[0]["message"].as_str().unwrap().contains(consequence), "{}", findings[0]);
    }
}

#[test]
fn a_plugin_hook_finds_its_script_from_the_plugin_root() {
    let hooks = hook("Stop", "", "python3 \"${CLAUDE_PLUGIN_ROOT}\"/run.py && sh ./in/the/users/project.sh");
    let world = World::with(&[MANIFEST, ("hooks/hooks.json", &hooks)]);
    assert_eq!(world.findings(&[]).iter().map(|finding| world.text_at(finding)).collect::<Vec<_>>(), ["run.py"]);
    world.write("run.py", "");
    assert_eq!(world.rules(&[]), [""; 0]);
}

#[cfg(unix)]
#[test]
fn a_script_that_is_run_directly_must_be_executable() {
    use std::os::unix::fs::PermissionsExt;
    let world =
        World::with(&[(SETTINGS, &hook("Stop", "", "\"$CLAUDE_PROJECT_DIR\"/run.sh")), ("run.sh", "touch ran")]);
    assert!(world.findings(&[])[0]["message"].as_str().unwrap().contains("not executable"));
    std::fs::set_permissions(world.path("run.sh"), PermissionsExt::from_mode(0o755)).unwrap();
    assert_eq!(world.rules(&[]), [""; 0]);
    assert!(!world.path("ran").exists());
}

#[test]
fn a_bare_id_is_pointed_to_the_plugins_agent_wherever_it_is_named() {
    let planner = agent("planner", "tools: Read");
    for (path, text) in [
        (SETTINGS, r#"{"agent": "planner"}"#.to_owned()),
        (SETTINGS, r#"{"permissions": {"deny": ["Task(planner)"]}}"#.to_owned()),
        (SETTINGS, hook("SubagentStop", "Explore|planner", "x")),
        (".claude/agents/lead.md", agent("lead", "tools: Write, Bash, Agent(Plan, planner)")),
    ] {
        let world = World::with(&[MANIFEST, ("agents/planner.md", &planner), (path, &text)]);
        let findings = world.findings(&[]);
        assert_eq!(column(&findings, "rule"), ["agent-unknown"], "{text}");
        assert_eq!(world.text_at(&findings[0]), "planner");
        assert!(findings[0]["help"].as_str().unwrap().contains("`kit:planner`"));
    }
    let absent = World::with(&[(SETTINGS, r#"{"agent": "kit:planner", "enabledPlugins": {"kit@market": true}}"#)]);
    assert_eq!(absent.rules(&["--isolated"]), [""; 0]);
}

#[test]
fn a_denied_agent_is_marked_inside_its_parentheses() {
    let settings = r#"{"permissions": {"deny": ["Agent(gen)"]}}"#;
    let world = World::with(&[(SETTINGS, settings)]);
    let findings = world.findings(&[]);
    assert_eq!(column(&findings, "rule"), ["agent-unknown"]);
    assert_eq!(world.text_at(&findings[0]), "gen");
    assert_eq!(findings[0]["start"]["column"], settings.find("gen)").unwrap() + 1);
}

#[test]
fn a_plugins_servers_and_skills_carry_its_name() {
    let lint = |fields: &str| {
        let files = [MANIFEST, (".mcp.json", r#"{"my.db": {"command": "x"}}"#), ("skills/style/SKILL.md", "Be brief.")];
        let world = World::with(&files);
        world.write("agents/a.md", agent("a", fields));
        column(&world.findings(&[]), "help")
    };
    assert_eq!(lint("tools: mcp__plugin_kit_my_db__query\nskills: style, kit:style"), [""; 0]);
    assert_eq!(lint("tools: mcp__my_db__query"), ["did you mean `mcp__plugin_kit_my_db__query`?"]);
    assert_eq!(lint("tools: Read\nskills: kit:styles"), ["did you mean `kit:style`?"]);
}

#[test]
fn malformed_mcp_entries_are_found() {
    for fields in [
        "tools: Read, mcp__*",
        "tools: Read, mcp_db_query",
        "tools: Read, mcp__db__get_*",
        "tools: Read\nmcpServers:\n  - db: {type: http}",
    ] {
        assert_eq!(World::with_reviewer(fields).rules(&[]), ["mcp-entry-invalid"], "{fields}");
    }
}

#[test]
fn what_claude_code_documents_gets_no_finding() {
    for (fields, path, text) in [
        ("model: our-big-one", SETTINGS, json!({"env": {"ANTHROPIC_CUSTOM_MODEL_OPTION": "our-big-one"}}).to_string()),
        ("model: anthropic.claude-haiku-4-5", SETTINGS, json!({"env": {"CLAUDE_CODE_USE_MANTLE": "1"}}).to_string()),
        ("", SETTINGS, json!({"permissions": {"deny": ["Agent(model:opus)"]}}).to_string()),
        ("", SETTINGS, hook("Stop", "**", "true")),
        ("", "kit/.claude-plugin/plugin.json", json!({"name": "kit", "mcpServers": "./server.mcpb"}).to_string()),
    ] {
        let world = World::with_reviewer(&format!("tools: Read\n{fields}"));
        world.write(path, &text);
        assert_eq!(world.run(&["check", "--fail-on", "warning"]).status, 0, "{text}");
    }
}

#[test]
fn help_names_the_server_that_a_word_stands_for() {
    let world = World::with_reviewer("tools: Read, browser");
    world.write(".mcp.json", r#"{"mcpServers": {"browser-mcp": {"command": "x"}}}"#);
    assert!(column(&world.findings(&[]), "help")[0].contains("`mcp__browser-mcp`"));
}
