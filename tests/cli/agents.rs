use serde_json::json;

use crate::world::{REVIEWER, SETTINGS, World, agent, column, list};

fn world() -> World {
    World::with(&[
        (REVIEWER, &agent("reviewer", "tools: Read, LS, Bash(git diff:*), WebFetch\nmodel: Sonnet\nmemory: project")),
        (".claude/agents/レビュー.md", &agent("レビュー", "tools: none")),
        (".claude/agents/broken.md", "---\nname: broken\n---\n"),
        (SETTINGS, r#"{"permissions": {"deny": ["WebFetch"]}}"#),
        ("~/.claude/agents/reviewer.md", &agent("reviewer", "tools: Read")),
    ])
}

#[test]
fn the_table_shows_the_roster_and_what_is_skipped() {
    insta::assert_snapshot!(world().run(&["agents"]).stdout);
}

#[test]
fn one_agent_is_explained_line_by_line() {
    let world = world();
    let root = world.root.to_string_lossy().replace('\\', "/");
    insta::assert_snapshot!(world.run(&["agents", "reviewer"]).stdout.replace(&root, ""));
    world.run(&["agents", "reveiwer"]).fails_with(&["did you mean `reviewer`?"]);
    world.run(&["agents", "broken"]).fails_with(&["skips .claude/agents/broken.md"]);
}

#[test]
fn json_has_the_documented_keys() {
    let reviewer = world().agent("reviewer", &[]);
    let expected = json!({
        "id": "reviewer", "scope": "project", "path": REVIEWER, "description": "Does one job.", "launches": true,
        "model": "sonnet", "declared_model": "Sonnet", "tools": ["Bash", "Edit", "Read", "Write"],
        "inherits_tools": false, "memory": "project",
    });
    expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(reviewer[key], *value, "{key}"));
    assert_eq!(column(list(&reviewer["shadows"]), "scope"), ["user"]);
}

#[test]
fn a_bad_agents_flag_stops_the_roster_as_it_stops_claude_code() {
    World::new().run(&["agents", "--agents", r#"{"a": {"description": "d"}}"#]).fails_with(&["no `prompt`"]);
}
