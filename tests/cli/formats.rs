//! The machine formats, and the shipped patterns that read `concise`.

use std::fs;

use regex::Regex;
use serde_json::{Value, json};

use crate::world::{REVIEWER, World, agent, column, list, repository_file};

const SPACED: &str = "my app/.claude/agents/é x.md";

fn with_each_severity() -> World {
    World::with(&[(SPACED, &agent("reviewer", "tools: Read, LS\nmemory: project\nmodel: sonet"))])
}

#[test]
fn every_format_has_the_same_exit_status() {
    let (failing, passing) = (with_each_severity(), World::with_reviewer("tools: Read"));
    for format in ["human", "concise", "json", "sarif", "github", "markdown"] {
        assert_eq!(
            (failing.run(&["--format", format]).status, passing.run(&["--format", format]).status),
            (1, 0),
            "{format}"
        );
    }
    for format in ["json", "github", "markdown"] {
        insta::assert_snapshot!(format, failing.run(&["--format", format, "--show-notes"]).stdout);
    }
}

#[test]
fn a_fingerprint_follows_the_subject_and_not_the_line_or_the_folder() {
    let mut world = World::with_reviewer("tools: Read, jira, trello");
    let before = column(&world.findings(&[]), "fingerprint");
    world.write(REVIEWER, agent("reviewer", "# why\ntools: Read, trello, jira"));
    world.cwd = world.path(".claude");
    assert_ne!(before[0], before[1]);
    assert_eq!(column(world.findings(&[]).iter().rev(), "fingerprint"), before);
}

#[test]
fn sarif_has_what_code_scanning_needs() {
    let log: Value =
        serde_json::from_str(&with_each_severity().run(&["--format", "sarif", "--show-notes"]).stdout).unwrap();
    let run = &log["runs"][0];
    assert_eq!(
        (&log["version"], column(list(&run["results"]), "level")),
        (&json!("2.1.0"), ["note", "warning", "error"].map(String::from).to_vec())
    );
    for result in list(&run["results"]) {
        let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
        assert_eq!(rule["id"], result["ruleId"]);
        assert!(rule["help"]["markdown"].as_str().unwrap().contains("## Good"));
        assert_eq!(
            result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
            "my%20app/.claude/agents/%C3%A9%20x.md"
        );
        assert!(result["partialFingerprints"]["lineupLint/v1"].is_string());
    }
    assert_eq!(run["results"][1]["relatedLocations"][0]["physicalLocation"]["region"]["startLine"], 4);
    assert_eq!(
        run["results"][2]["fixes"][0]["artifactChanges"][0]["replacements"][0]["insertedContent"]["text"],
        "sonnet"
    );
}

#[cfg(unix)]
#[test]
fn no_name_or_value_starts_a_workflow_command() {
    let world = World::with(&[(
        "::stop-commands::x\n::error::%0A,##[error]/.claude/agents/a.md",
        &agent("\"reviewer\\n##[warning]b\"", "model: \"x y\\r::notice::z\""),
    )]);
    for format in ["human", "concise", "json", "sarif", "markdown"] {
        let output = world.run(&["--format", format]).stdout;
        assert!(
            !output.contains("##[") && !output.split(['\r', '\n']).any(|line| line.trim().starts_with("::")),
            "{output}"
        );
    }
    let output = world.run(&["--format", "github"]).stdout;
    assert_eq!(output.split(['\r', '\n']).filter(|line| !line.is_empty()).count(), 2);
    assert!(output.contains("::error file=%3A%3Astop-commands%3A%3Ax%0A%3A%3Aerror%3A%3A%250A%2C"), "{output}");
}

#[test]
fn the_shipped_matchers_read_real_output() {
    let read = |path: &str| serde_json::from_slice::<Value>(&fs::read(repository_file(path)).unwrap()).unwrap();
    let (github, vscode) = (read(".github/lineup-lint-matcher.json"), read("editors/vscode/package.json"));
    // Each matcher has a severity of its own for the lines whose word its host does not know.
    let matchers = |matchers: &Value, key: &str| -> Vec<(Value, Value)> {
        list(matchers)
            .iter()
            .map(|matcher| (matcher.pointer(key).unwrap().clone(), matcher["severity"].clone()))
            .collect()
    };
    let output = with_each_severity().run(&["--format", "concise", "--show-notes"]).stdout;
    for (matchers, note) in [
        (matchers(&github["problemMatcher"], "/pattern/0"), "notice"),
        (matchers(&vscode["contributes"]["problemMatchers"], "/pattern"), "note"),
    ] {
        for prefix in ["", "C:/work/", "C:\\work\\"] {
            let problems = output.lines().flat_map(|line| {
                let line = format!("{prefix}{line}");
                matchers.iter().filter_map(move |(pattern, severity)| {
                    let captures = Regex::new(pattern["regexp"].as_str().unwrap()).unwrap().captures(&line)?;
                    let group = |key: &str| pattern[key].as_u64().map(|group| captures[group as usize].to_owned());
                    assert_eq!(group("file").unwrap(), format!("{prefix}{SPACED}"));
                    assert!(group("message").unwrap().starts_with('`'));
                    let severity = group("severity").unwrap_or_else(|| severity.as_str().unwrap().to_owned());
                    Some(format!("{severity} {} {}:{}", group("code")?, group("line")?, group("column")?))
                })
            });
            let expected =
                [&format!("{note} tool-retired 4:14"), "warning memory-grants-write 5:9", "error model-invalid 6:8"];
            assert_eq!(problems.collect::<Vec<_>>(), expected);
        }
    }
}
