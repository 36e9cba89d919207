//! What differs between systems. Each test asks the disk, so it holds on Linux, macOS and Windows alike.

use crate::world::{REVIEWER, SETTINGS, World, agent, column, hook, list, skill};

pub fn ignores_case(world: &World) -> bool {
    world.path(".GIT").exists()
}

#[test]
fn a_folder_in_the_wrong_case_is_reported_and_read_as_the_disk_reads_it() {
    let world = World::with(&[(".Claude/agents/a.md", &agent("a", "tools: Read"))]);
    assert_eq!(world.rules(&[]), ["path-case"]);
    let run = world.run(&["can", "a", "Read(a)"]);
    assert_eq!(run.status == 0, ignores_case(&world), "{}", run.stderr);
    assert_eq!(run.stderr.contains("wrong case"), !ignores_case(&world));
}

#[test]
fn a_skill_in_the_wrong_case_has_one_finding_under_its_real_name() {
    let path = ".claude/skills/ship/skill.md";
    let world = World::with(&[(path, &skill("", "Ship it."))]);
    let findings = world.findings(&[path]);
    assert_eq!(column(&findings, "rule"), [if ignores_case(&world) { "path-case" } else { "skill-not-loaded" }]);
    assert!(findings[0]["path"] == path && findings[0]["message"].as_str().unwrap().contains("macOS and Windows"));
    assert_eq!(list(&world.json(&["skills"])["skills"]).len(), usize::from(ignores_case(&world)));
}

#[test]
fn a_script_in_the_wrong_case_is_named_as_it_is_spelt() {
    let world = World::with(&[
        (SETTINGS, &hook("Stop", "", "bash \"$CLAUDE_PROJECT_DIR\"/Scripts/a.sh")),
        ("scripts/a.sh", "true\n"),
    ]);
    let findings = world.findings(&[]);
    assert_eq!(column(&findings, "help"), ["spell it `scripts/a.sh`"]);
}

#[test]
fn two_agents_whose_paths_differ_only_in_case_are_reported_where_both_exist() {
    let world = World::with(&[
        (".claude/agents/a.md", &agent("a", "tools: Read")),
        (".claude/agents/A.md", &agent("b", "tools: Read")),
    ]);
    assert_eq!(world.rules(&[]).len(), usize::from(!ignores_case(&world)));
}

#[test]
fn the_gate_fails_on_what_only_another_system_would_load_and_then_lets_it_be() {
    for (path, text) in [
        (".claude/Settings.json", hook("Stop", "", "make")),
        ("app/.Claude/settings.json", hook("Stop", "", "make")),
        (".claude/skills/a/skill.md", skill("allowed-tools: Bash", "Go.")),
    ] {
        let world = World::with_reviewer("tools: Read");
        world.commit();
        world.write(path, text);
        assert_eq!(world.run(&["diff", "--fail-on", "high"]).status, 1, "{path}");
        world.commit();
        let run = world.run(&["diff", "--fail-on-escalation"]);
        assert_eq!(run.status, 0, "{path}: {}", run.stdout);
    }
}

#[test]
fn a_checkout_with_windows_line_ends_is_no_change() {
    let settings = hook("PreToolUse", "Bash", "bash \"$CLAUDE_PROJECT_DIR\"/a.sh");
    let files = [(REVIEWER, &*agent("reviewer", "tools: Read")), (SETTINGS, &settings), ("a.sh", "make\nexit 2\n")];
    let world = World::with(&files);
    world.commit();
    world.git(&["config", "core.autocrlf", "true"]);
    files.iter().for_each(|(path, text)| world.write(path, text.replace('\n', "\r\n")));
    assert_eq!(world.run(&["diff", "--fail-on-escalation"]).status, 0);
}

#[cfg(windows)]
#[test]
fn rules_and_calls_name_a_drive_as_claude_code_does() {
    let world = World::with(&[(
        SETTINGS,
        r#"{"permissions": {"deny": ["Read(//d/keys/**)", "Read(//**/.env)", "Edit(src/**)"]}}"#,
    )]);
    let calls = [
        r"Read(D:\keys\a)",
        "Read(d:/keys/a)",
        "Bash(cat /d/keys/a)",
        r"Read(E:\a\.env)",
        r"Write(src\a.rs)",
        r"Read(E:\keys\a)",
    ];
    assert_eq!(world.can("main", &calls, &[]), ["deny", "deny", "deny", "deny", "deny", "ask"]);
}
