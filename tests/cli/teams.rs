use serde_json::json;

use crate::world::{SETTINGS, World, agent, column};

const FLAG: &str = "CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS";

fn running_team() -> World {
    let world = World::with_reviewer("tools: Read\nmodel: haiku\nskills: [style]");
    world.write(SETTINGS, json!({"env": {FLAG: "1"}, "teammateMode": "auto"}).to_string());
    world.write("../other/.claude/agents/writer.md", agent("writer", "tools: Write"));
    let members = json!([
        {"name": "team-lead", "agentType": "team-lead", "future": {}},
        {"name": "a", "agentType": "reviewer", "model": "haiku", "prompt": "PRIVATE"},
        {"name": "b", "agentType": "writer", "cwd": world.root.join("other")},
    ]);
    world.write("~/.claude/teams/docs/config.json", json!({"name": "docs", "members": members}).to_string());
    world.write(
        "~/.claude/tasks/docs/1.json",
        r#"{"id": "1", "status": "completed", "blockedBy": ["9"], "owner": "gone"}"#,
    );
    world.write("~/.claude/tasks/docs/2.json", r#"{"id": "2", "status": "pending", "blockedBy": ["1"]}"#);
    world.write("~/.claude/tasks/docs/.lock", "");
    world.write("~/.claude/tasks/no-team/1.json", r#"{"id": "1"}"#);
    world
}

#[test]
fn the_report_shows_the_switch_the_teammates_and_the_state() {
    let world = running_team();
    insta::assert_snapshot!(world.run(&["teams"]).stdout);
    let report = world.json(&["teams"]);
    assert_eq!((&report["enabled"], &report["decided_by"]["path"]), (&json!(true), &json!(SETTINGS)));
    assert_eq!(
        report["agents"],
        json!([{"id": "reviewer", "model": "haiku", "tools": ["Read", "SendMessage"], "lost_fields": ["skills"]}])
    );
    assert_eq!(report["teams"][0]["tasks"], json!({"pending": 1, "in_progress": 0, "completed": 1}));
    assert!(!report.to_string().contains("PRIVATE"));
    assert_eq!(world.rules(&["--all-scopes", "--select", "teams"]), ["teammate-field-ignored"]);
}

#[test]
fn the_display_depends_on_the_mode_and_the_terminal() {
    for (mode, variable, value, expected) in [
        ("in-process", "TMUX", "/tmp/x", "in-process"),
        ("auto", "TMUX", "/tmp/x", "tmux"),
        ("auto", "TERM_PROGRAM", "iTerm.app", "iterm2"),
        ("auto", "TERM_PROGRAM", "Apple_Terminal", "in-process"),
        ("tmux", "TERM_PROGRAM", "Apple_Terminal", "tmux"),
        ("tmux", "TERM_PROGRAM", "vscode", "in-process"),
        ("tmux", "TERM_PROGRAM", "ghostty", "in-process"),
        ("tmux", "WT_SESSION", "1", "in-process"),
        ("split", "TMUX", "/tmp/x", "in-process"),
    ] {
        let mut world = World::with(&[(SETTINGS, &json!({"teammateMode": mode}).to_string())]);
        world.set(variable, value);
        assert_eq!(world.json(&["teams"])["display"]["mode"], expected, "{mode} with {variable}={value}");
    }
}

#[test]
fn settings_beat_the_environment_and_only_some_values_mean_on() {
    for (value, is_on, rules) in
        [(json!("true"), true, 0), (json!(1), true, 0), (json!("0"), false, 0), (json!("enabled"), false, 1)]
    {
        let mut world = World::with(&[(SETTINGS, &json!({"env": {FLAG: value}}).to_string())]);
        world.set(FLAG, "1");
        assert_eq!(
            (world.json(&["teams"])["enabled"].as_bool(), world.rules(&[]).len()),
            (Some(is_on), rules),
            "{value}"
        );
    }
}

#[test]
fn damaged_state_is_one_finding_under_all_scopes_and_never_shows_a_prompt() {
    for (path, text, rule) in [
        ("teams/docs/config.json", r#"{"members": [{"name": "a", "prompt": "PRIVATE"#, "team-state-invalid"),
        (
            "teams/docs/config.json",
            r#"{"members": [{"prompt": "PRIVATE", "name": "a", "agentType": "gone"}]}"#,
            "team-state-invalid",
        ),
        ("tasks/docs/1.json", r#"{"id": "1", "sub"#, "team-state-invalid"),
        ("tasks/docs/3.json", r#"{"id": "3", "blockedBy": ["9"]}"#, "task-dependency-broken"),
        ("tasks/docs/3.json", r#"{"id": "3", "blockedBy": ["2"], "blocks": ["2"]}"#, "task-dependency-broken"),
    ] {
        let world = running_team();
        let path = format!("~/.claude/{path}");
        world.write(&path, text);
        let state_only = ["--ignore", "teammate-field-ignored,skill-unknown"];
        assert_eq!(world.rules(&state_only), [""; 0]);
        assert_eq!(column(&world.findings(&[&state_only[..], &["--all-scopes"]].concat()), "rule"), [rule], "{text}");
        for run in [world.run(&["--all-scopes", "--fix"]), world.run(&["teams"])] {
            assert!(run.status == 0 && !run.stdout.contains("PRIVATE"), "{}", run.stdout);
        }
        assert_eq!(world.read(&path), text);
    }
}
