//! Files that the code generates. Run with `UPDATE=1` to write them again.

use std::fs;

use crate::world::{World, list, repository_file};

fn assert_current(path: &str, expected: &str) {
    if std::env::var_os("UPDATE").is_some() {
        fs::write(repository_file(path), expected).unwrap();
    }
    assert!(
        fs::read_to_string(repository_file(path)).unwrap() == expected,
        "{path} is stale: run `UPDATE=1 cargo test`"
    );
}

#[test]
fn the_schema_is_current() {
    assert_current("lineup-lint.schema.json", &World::new().run(&["schema"]).stdout);
}

#[test]
fn the_rule_index_is_current() {
    let mut index = "# Rules\n\n`lineup-lint explain RULE` prints the same pages.\n".to_owned();
    for group in list(&World::new().json(&["rules"])["rules"]).chunk_by(|a, b| a["group"] == b["group"]) {
        index +=
            &format!("\n## {}\n\n| Rule | Default | Finds |\n|---|---|---|\n", group[0]["group"].as_str().unwrap());
        for rule in group {
            let [id, severity, summary] = ["id", "severity", "summary"].map(|key| rule[key].as_str().unwrap());
            index += &format!("| [{id}](../rules/{id}.md) | {severity} | {summary} |\n");
        }
    }
    assert_current("docs/rules.md", &index);
}

#[test]
fn the_readme_shows_real_output() {
    let readme = std::fs::read_to_string(repository_file("README.md")).unwrap();
    let world = World::new();
    crate::world::copy_folder(&repository_file("fixtures/demo"), &world.cwd);
    let real = ["check", "audit", "harden"].map(|command| world.run(&[command]).stdout).concat();
    let shown: String = readme.split("```console\n").skip(1).map(|block| block.split("```").next().unwrap()).collect();
    assert!(shown.contains("high ") && shown.contains("warning["));
    for line in shown.lines().filter(|line| !line.starts_with('$')) {
        assert!(real.lines().any(|known| known == line), "{line}");
    }
}

#[test]
fn completions_and_the_version_come_from_the_binary() {
    let world = World::new();
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(world.run(&["completions", shell]).stdout.contains("new-since"), "{shell}");
    }
    assert!(world.run(&["--version"]).stdout.contains("Claude Code 2."));
}
