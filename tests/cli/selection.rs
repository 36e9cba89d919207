//! `--select`, and "one cause, one finding".

use std::collections::BTreeSet;
use std::fs;

use crate::world::{World, column, copy_folder, list, repository_file};

#[test]
fn an_unselected_rule_silences_nothing() {
    for (fields, speaker, selected) in [
        ("allowed-tools: Read", "restriction-ignored", "tools-inherit-all"),
        ("allowed-tools: Read", "restriction-ignored", "field-misspelled"),
        ("tools: Reed", "tools-resolve-to-nothing", "tool-unknown"),
        ("disallowedTools: write", "deny-ineffective", "tool-unknown"),
    ] {
        let world = World::with_reviewer(fields);
        assert_eq!(world.rules(&[]), [speaker]);
        assert_eq!(world.rules(&["--select", selected]), [selected]);
        assert!(world.rules(&["--ignore", speaker]).contains(&selected.into()));
    }
}

#[test]
fn a_suppressed_finding_still_speaks_for_its_cause() {
    let world =
        World::with_reviewer("# lineup-lint: ignore[restriction-ignored] for another product\nallowed-tools: Read");
    assert_eq!(world.rules(&[]), [""; 0]);
}

#[test]
fn selecting_a_rule_reports_at_least_what_the_full_run_does() {
    let world = World::new();
    for case in fs::read_dir(repository_file("fixtures/conformance")).unwrap().map(Result::unwrap) {
        copy_folder(&case.path(), &world.cwd.join(case.file_name()));
    }
    // Every pair of these lines, so that causes meet in one file.
    let lines = [
        "allowed-tools: Read",
        "tools: Reed",
        "tools: Read, LS, Write",
        "tools: mcp_x",
        "disallowedTools: write",
        "Description: x",
        "model: sonet",
        "memory: Project",
        "initialPrompt: a: b #c",
        "disallowed-tools: Foo",
    ];
    for (n, (a, b)) in lines.iter().flat_map(|a| lines.iter().map(move |b| (a, b))).enumerate() {
        world.write(
            &format!(".claude/agents/{n}.md"),
            format!("---\nname: a{n}\ndescription: Read-only.\n{a}\n{b}\n---\nx"),
        );
    }
    let all = world.findings(&[]);
    let fired = BTreeSet::from_iter(column(&all, "rule"));
    assert!(fired.len() > 30);
    for rule in column(list(&world.json(&["rules"])["rules"]), "id").iter().filter(|rule| fired.contains(*rule)) {
        let selected = world.findings(&["--select", rule]);
        assert!(
            all.iter().filter(|finding| finding["rule"] == **rule).all(|finding| selected.contains(finding)),
            "{rule}"
        );
    }
}
