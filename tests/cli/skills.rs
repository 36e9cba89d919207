use serde_json::json;

use crate::world::{REVIEWER, SKILL, World, agent, column, list, skill};

#[test]
fn a_typo_in_the_agent_gives_a_fork_every_tool() {
    let world = World::with_reviewer("tools: Read");
    for (written, forks_to, verdict) in [("reviewer", "reviewer", "deny"), ("reviwer", "general-purpose", "ask")] {
        world.write(SKILL, skill(&format!("context: fork\nagent: {written}"), "Ship."));
        assert_eq!(world.json(&["skills"])["skills"][0]["agent"], forks_to);
        assert_eq!(world.can("/ship", &["Write(a)"], &[]), [verdict]);
        assert_eq!(world.rules(&[]).contains(&"skill-agent-ignored".into()), written != forks_to);
    }
}

#[test]
fn the_listing_has_what_wins_and_what_is_skipped() {
    let world = World::with(&[
        (SKILL, &skill("allowed-tools: Bash(make *)\nmodel: haiku", "Status: !`make status`")),
        (".claude/commands/ship.md", "Shadowed."),
        (".claude/commands/git/sync.md", "Now: !`touch ran`"),
        (".claude/skills/flat.md", &skill("name: flat", "Never loads.")),
    ]);
    let listing = world.json(&["skills"]);
    let rows = list(&listing["skills"]).iter().map(|row| json!([row["id"], row["runs"], row["grants"]]));
    assert_eq!(rows.collect::<Vec<_>>(), [json!(["git:sync", false, []]), json!(["ship", true, ["Bash(make *)"]])]);
    insta::assert_snapshot!("listing", world.run(&["skills"]).stdout + &world.run(&["skills", "ship"]).stdout);
    assert_eq!(world.can("main", &["Skill(ship)", "Skill(git:sync)", "Skill(flat)"], &[]), ["ask", "allow", "deny"]);
    assert!(!world.path("ran").exists());
}

#[test]
fn prose_is_read_for_orders_and_for_agents() {
    for (body, expected) in [
        ("Write your report to reports/audit.md.", &["prompt-needs-tool"][..]),
        ("Run `git diff` first.", &["prompt-needs-tool"]),
        ("Never write to reports/audit.md. Tell the user to run `git diff`.", &[]),
        ("Launch it with subagent_type: \"reviwer\".", &["agent-unknown"]),
    ] {
        let world = World::with(&[(REVIEWER, &agent("reviewer", "tools: Read").replace("Do the job.", body))]);
        assert_eq!(column(&world.findings(&[]), "rule"), expected, "{body}");
    }
}

#[test]
fn a_comment_suppresses_in_a_skill_and_the_hook_checks_one() {
    let world = World::with(&[(SKILL, &skill("model: sonet", "Ship."))]);
    let input = json!({"tool_input": {"file_path": world.path(SKILL)}}).to_string();
    assert!(world.feed(&["check", "--from-hook"], &input).stderr.contains("model-invalid"));
    world.write(SKILL, skill("# lineup-lint: ignore[model-invalid]\nmodel: sonet", "Ship."));
    assert_eq!(world.rules(&[]), [""; 0]);
}

#[test]
fn a_key_of_the_authors_own_is_a_note_and_a_misspelled_grant_is_not() {
    for (fields, severity) in [("agents: [a, b]", "note"), ("allowedTools: Bash", "warning")] {
        let findings = World::with(&[(SKILL, &skill(fields, "Ship."))]).findings(&[]);
        assert_eq!(column(&findings, "severity"), [severity], "{fields}");
    }
}
