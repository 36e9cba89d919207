//! `can`, held to what Claude Code was seen to do with `fixtures/calls`.

use std::fs;

use serde_json::{Value, json};

use crate::recorded::stage;
use crate::world::{SETTINGS, World, column, hook, list, repository_file, strictness};

const UNSANDBOXED: &str = r#" {"dangerouslyDisableSandbox": true}"#;

/// A recorded call may give its input as JSON, after empty parentheses.
fn as_written(call: &str) -> String {
    let Some((tool, input)) = call.split_once("() {\"") else { return call.trim_end_matches(UNSANDBOXED).to_owned() };
    let input: Value = serde_json::from_str(&format!("{{\"{input}")).unwrap();
    match ["command", "notebook_path"].iter().find_map(|key| input[key].as_str()) {
        Some(subject) => format!("{tool}({})", subject.trim_start_matches("{ROOT}/project/")),
        None => tool.to_owned(),
    }
}

#[cfg(unix)]
#[test]
fn no_recorded_call_is_called_safer_than_it_is() {
    let mut cases: Vec<_> =
        fs::read_dir(repository_file("fixtures/calls")).unwrap().map(|entry| entry.unwrap().path()).collect();
    cases.sort();
    let mut looser = String::new();
    for case in cases {
        let (world, flags) = stage(&case).unwrap();
        let flags: Vec<_> = flags.iter().map(String::as_str).collect();
        let expected: Value = serde_json::from_slice(&fs::read(case.join("expected.json")).unwrap()).unwrap();
        for (actor, seen) in expected["decisions"].as_object().unwrap() {
            let seen = seen.as_object().unwrap();
            let (outside, inside): (Vec<_>, Vec<_>) = seen.iter().partition(|(call, _)| call.ends_with(UNSANDBOXED));
            let mut answers = Vec::new();
            for (calls, more) in
                [(inside, None), (outside, Some("--unsandboxed"))].into_iter().filter(|(calls, _)| !calls.is_empty())
            {
                let written: Vec<_> = calls.iter().map(|(call, _)| as_written(call)).collect();
                answers.extend(calls.into_iter().zip(world.can(actor, &written, &[&flags, more.as_slice()].concat())));
            }
            for ((call, truth), said) in answers {
                let truth = truth.as_str().unwrap();
                assert!(strictness(&said) <= strictness(truth), "{case:?}: {actor} {call} is {truth}, not {said}");
                if said != truth {
                    looser += &format!(
                        "{}: {actor} {call:?} is {truth}, and called {said}\n",
                        case.file_name().unwrap().display()
                    );
                }
            }
        }
    }
    insta::assert_snapshot!("called_looser", looser);
}

fn shop() -> World {
    let world = World::with_reviewer("tools: Read");
    world.write(
        SETTINGS,
        "{\"permissions\": {\n  \"allow\": [\"Bash(git *)\"],\n  \"deny\": [\"Bash(git push --force *)\"]\n}}\n",
    );
    world
}

#[test]
fn an_answer_shows_the_deciding_lines_part_by_part() {
    let calls = ["Bash(git add . && git push --force)", "Bash(make)", "Read(~/a)"];
    insta::assert_snapshot!("details", shop().run(&[&["can", "main"], &calls[..]].concat()).stdout);
    insta::assert_snapshot!("everyone", shop().run(&["can", "--all", "Bash(git push)"]).stdout);
    let world = shop();
    let cause = &world.json(&["can", "main", calls[0]])["decisions"][0]["causes"][0];
    assert_eq!(world.text_at(cause).trim_matches('"'), "Bash(git push --force *)");
}

#[test]
fn a_mode_changes_the_answer_and_a_hook_is_named() {
    let world = World::with(&[(SETTINGS, &hook("PreToolUse", "Write", "./check.sh"))]);
    for (mode, verdict) in [("default", "ask"), ("acceptEdits", "allow"), ("dontAsk", "deny"), ("auto", "allow")] {
        assert_eq!(world.can("main", &["Write(a)"], &["--permission-mode", mode]), [verdict]);
    }
    let answers = world.json(&["can", "main", "Write(a)", "Read(a)"]);
    assert_eq!(
        list(&answers["decisions"]).iter().map(|answer| list(&answer["hooks"]).len()).collect::<Vec<_>>(),
        [1, 0]
    );
    assert_eq!(column(list(&answers["decisions"]), "call"), ["Write(a)", "Read(a)"]);
    assert_eq!(answers["version"], json!(1));
}

#[test]
fn a_bad_question_gets_an_example_or_the_nearest_name() {
    let world = shop();
    world.run(&["can", "reviwer", "Read(a)"]).fails_with(&["did you mean `reviewer`"]);
    assert_eq!(world.can("main", &["git push"], &[]), ["allow"]);
    world.run(&["can", "main", "Bash(git push"]).fails_with(&["is not a call", "Bash(git push)"]);
    world.run(&["can", "main", "Bsah(ls)"]).fails_with(&["`Bash`"]);
    world.run(&["can", "main", "WebFetch(docs)"]).fails_with(&["has no URL"]);
    assert_eq!(world.can("main", &["Bash(make 'open)"], &[]), ["ask"]);
}

#[test]
fn a_no_break_space_in_a_rule_is_named_as_the_cause() {
    let world = World::with(&[(SETTINGS, "{\"permissions\": {\"deny\": [\"Bash(git\u{a0}push *)\"]}}")]);
    assert!(column(&world.findings(&[]), "label")[0].contains("no-break space"));
}
