//! Lints the examples on every rule's page.

use std::fs;

use serde_json::Value;

use crate::world::{World, column, list, repository_file};

/// A section holds files, each a path in backticks and then a code block. "… N more lines" repeats the line above.
fn stage(section: &str) -> (World, Vec<String>) {
    let (world, mut flags) = (World::new(), vec!["--all-scopes".to_owned(), "--show-notes".to_owned()]);
    let project = world.cwd.to_string_lossy().replace(['/', '\\', ':'], "-");
    for [before, block] in section.split("```").collect::<Vec<_>>().as_chunks().0 {
        let mut lines: Vec<&str> = Vec::new();
        for line in block.lines().skip(1) {
            match line.trim().strip_prefix("… ").and_then(|rest| rest.strip_suffix(" more lines")) {
                Some(count) => lines.extend(vec![*lines.last().unwrap(); count.parse().unwrap()]),
                None => lines.push(line),
            }
        }
        match before.trim().trim_matches('`') {
            "--agents" => flags.extend(["--agents".to_owned(), lines.join("\n")]),
            path => world.write(&path.replace("PROJECT", &project), lines.join("\n") + "\n"),
        }
    }
    world.git(&["init", "-q"]);
    (world, flags)
}

fn lint_example(section: &str) -> Vec<Value> {
    let (world, flags) = stage(section);
    world.findings(&flags.iter().map(String::as_str).collect::<Vec<_>>())
}

/// So that a change of wording is seen in review.
fn assert_output(id: &str, section: &str) {
    let (world, flags) = stage(section);
    if id == "path-case" && crate::platforms::ignores_case(&world) {
        // More files load there, so the counts differ.
        return;
    }
    let arguments: Vec<_> = ["--select", id].into_iter().chain(flags.iter().map(String::as_str)).collect();
    let root = world.root.to_string_lossy().replace('\\', "/");
    let output = world.run(&arguments).stdout.replace(&root, "").replace(&root.replace(['/', ':'], "-"), "");
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path("snapshots/rules");
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(id, output));
}

#[test]
fn each_bad_example_has_its_finding_and_each_good_one_is_clean() {
    let world = World::new();
    let rules = world.json(&["rules"]);
    for rule in list(&rules["rules"]) {
        let id = rule["id"].as_str().unwrap();
        let page = world.run(&["explain", id]).stdout;
        assert!(page.starts_with(&format!("# {id}\n\n{}\n\n", rule["summary"].as_str().unwrap())));
        let (bad, good) = page.split_once("## Bad").unwrap().1.split_once("## Good").unwrap();

        assert_output(id, bad);
        let (bad, good) = (lint_example(bad), lint_example(good));
        let reported: Vec<_> = bad.iter().filter(|finding| finding["rule"] == id).collect();
        assert!(!reported.is_empty(), "{id}: the bad example gives {:?}", column(&bad, "rule"));
        assert!(reported.iter().all(|finding| finding["severity"] == rule["severity"]), "{id}");
        assert!(bad.iter().all(|finding| finding["rule"] == id || finding["severity"] != "error"), "{id}: {bad:#?}");
        assert!(good.iter().all(|finding| finding["rule"] != id && finding["severity"] != "error"), "{id}: {good:#?}");
    }
    assert_eq!(fs::read_dir(repository_file("rules")).unwrap().count(), list(&rules["rules"]).len());
}

#[test]
fn an_unknown_rule_gets_the_nearest() {
    World::new().run(&["explain", "memory-grant-write"]).fails_with(&["`memory-grants-write`"]);
}
