use serde_json::json;

use crate::world::{SETTINGS, World, agent, column};

const PLUGIN: [&str; 2] = ["--plugin-dir", "../lineup"];

fn with_plugin(version: &str) -> World {
    let world = World::with(&[(
        "../lineup/.claude-plugin/plugin.json",
        &json!({"name": "lineup", "version": version}).to_string(),
    )]);
    for (role, tools) in [
        ("researcher", "WebFetch, WebSearch, Write"),
        ("architect", "Write"),
        ("developer", "Edit, Write, Bash, NotebookEdit"),
        ("reviewer", "Bash"),
        ("documenter", "Write, WebFetch"),
        ("teacher", "WebFetch, WebSearch"),
    ] {
        let text = agent(role, &format!("tools: Read, Grep, Glob, {tools}\nmodel: opus\nmemory: project"))
            + "\n## Tool Usage Priorities\n";
        world.write(&format!("../lineup/agents/{role}.md"), text);
    }
    world
}

fn lineup_rules(world: &World) -> Vec<String> {
    world.rules(&[&PLUGIN[..], &["--all-scopes", "--select", "lineup"]].concat())
}

#[test]
fn every_role_complexity_and_override_gives_the_documented_model() {
    // By initials, for simple, moderate and complex: with no override, then with haiku, sonnet and opus.
    let table = [
        ("researcher", ["hss", "hss", "sss", "ooo"]),
        ("architect", ["sso", "sso", "sso", "ooo"]),
        ("developer", ["hhs", "hhs", "sss", "ooo"]),
        ("reviewer", ["sss", "sss", "sss", "ooo"]),
        ("documenter", ["ooo", "ooo", "ooo", "ooo"]),
        ("teacher", ["ooo", "ooo", "ooo", "ooo"]),
    ];
    for (role, expected) in table {
        let world = with_plugin("2.1.0");
        for (floor, initials) in [None, Some("haiku"), Some("sonnet"), Some("opus")].into_iter().zip(expected) {
            floor.inspect(|floor| {
                world.write(&format!("~/.claude/lineup/agents/{role}.yaml"), format!("model: {floor}"))
            });
            for (complexity, initial) in ["simple", "moderate", "complex"].into_iter().zip(initials.chars()) {
                let model = ["haiku", "sonnet", "opus"].into_iter().find(|model| model.starts_with(initial)).unwrap();
                let agent =
                    world.agent(&format!("lineup:{role}"), &[&PLUGIN[..], &["--complexity", complexity]].concat());
                assert!(
                    agent["model"] == model && agent["lineup"]["models"][complexity] == model,
                    "{role} {floor:?} {complexity}"
                );
            }
            let is_inert = floor.is_some() && initials == expected[0];
            assert_eq!(
                lineup_rules(&world),
                Vec::from_iter(is_inert.then_some("lineup-override-inert")),
                "{role} {floor:?}"
            );
        }
    }
}

#[test]
fn an_unrelated_reviewer_is_not_lineups() {
    let world = World::with_reviewer("tools: Read, Edit");
    world.write(".lineup/memory/notes", "");
    assert_eq!(world.rules(&[]), [""; 0]);
    assert_eq!(world.agent("reviewer", &[])["lineup"], json!(null));
}

#[test]
fn roles_need_send_message_from_2_3() {
    assert_eq!(lineup_rules(&with_plugin("2.3.0")), ["lineup-role-incomplete"; 6]);
}

#[test]
fn each_fault_of_an_override_is_one_finding() {
    for (name, text, rule) in [
        ("reviewer.yaml", "model: [opus", "lineup-override-invalid"),
        ("reviewer.yaml", "model: Opus", "lineup-override-invalid"),
        ("reviewer.yaml", "modle: opus", "lineup-override-invalid"),
        ("reviewer.yaml", "memory: global", "lineup-override-invalid"),
        ("reviewer.yml", "model: opus", "lineup-override-invalid"),
        ("reveiwer.yaml", "model: opus", "lineup-override-invalid"),
        ("reviewer.yaml", "plugin_version: 3.0.0", "lineup-override-stale"),
        ("reviewer.yaml", "tools: Read, Grep, Glob, Bash, Write", "lineup-role-exceeded"),
        ("reviewer.yaml", "tools: Read, Grep, Glob", "lineup-role-incomplete"),
    ] {
        let world = with_plugin("2.1.0");
        world.write(&format!("~/.claude/lineup/agents/{name}"), text);
        assert_eq!(lineup_rules(&world), [rule], "{name}: {text}");
    }
}

#[test]
fn each_fault_of_a_tactic_is_one_finding_at_its_text() {
    let valid = "name: fix\ndescription: d\nverification: [done]\nvariables:\n  - {name: bug, description: d}\nstages:\n  - type: plan\n    agent: teacher\n    gate: null\n    prompt: Fix ${bug}\n  - tactic: explain\n";
    for (old, new, text) in [
        ("", "", None),
        ("verification: [done]\n", "", Some("name")),
        ("name: fix", "name: mend", Some("mend")),
        ("description: d\n", "descripton: d\n", Some("descripton")),
        ("description: d\n", "description: &a d\n", Some("&a")),
        ("type: plan", "type: plans", Some("plans")),
        ("teacher", "lineup:teacher", Some("lineup:teacher")),
        ("gate: null", "gate: true", Some("true")),
        ("gate: null", "type: plan", Some("type")),
        ("${bug}", "${bugs}", Some("${bugs}")),
        ("explain", "absent", Some("absent")),
        ("explain", "fix", Some("fix")),
        ("tactic: explain", "{tactic: explain, agent: teacher}", Some("agent")),
    ] {
        let world = World::with(&[(".lineup/tactics/fix.yaml", &valid.replacen(old, new, 1))]);
        let findings = world.findings(&[]);
        assert_eq!(
            findings.iter().map(|finding| world.text_at(finding)).collect::<Vec<_>>(),
            Vec::from_iter(text),
            "{new}"
        );
    }
    assert_eq!(World::with(&[("lineup/tactics/fix.yaml", valid)]).rules(&[]), ["lineup-tactic-misplaced"]);
}

#[test]
fn memory_is_to_be_migrated_until_the_projects_folder_is_filled() {
    let world = with_plugin("2.1.0");
    let notes = format!("## Style\n\nSee {0}-old.\n\n## Paths\n\nSee {0}/src.\n", world.cwd.display());
    world.write("~/.claude/agent-memory/teacher/MEMORY.md", notes);
    let memory = || world.agent("lineup:teacher", &PLUGIN)["lineup"]["memory"].clone();
    assert_eq!((memory()["migration_pending"].as_bool(), lineup_rules(&world).len()), (Some(true), 0));
    std::fs::create_dir_all(format!("{}/notes", memory()["folder"].as_str().unwrap())).unwrap();
    assert_eq!(
        (memory()["migration_pending"].as_bool(), lineup_rules(&world)),
        (Some(false), vec!["lineup-memory-stranded".into()])
    );
    world.write("~/.claude/lineup/agents/teacher.yaml", "memory: local");
    assert_eq!(memory()["folder"], ".lineup/memory/lineup-teacher");
}

#[test]
fn teams_names_the_condition_that_decides() {
    let mut world = with_plugin("2.1.0");
    let decides = |world: &World| world.json(&[&["teams"], &PLUGIN[..]].concat())["lineup"]["decided_by"].clone();
    assert_eq!(decides(&world), "flag");
    world.write(SETTINGS, r#"{"env": {"CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS": "1"}}"#);
    assert_eq!(decides(&world), "team-create");
    assert_eq!(
        column(&world.findings(&["--select", "lineup", PLUGIN[0], PLUGIN[1]]), "rule"),
        ["lineup-tools-advisory"]
    );
    world.write("lineup-lint.toml", "known-tools = { TeamCreate = \"spawn\" }");
    assert_eq!(decides(&world), "width");
    world.set("COLUMNS", "80");
    assert_eq!(decides(&world), json!(null));
}
