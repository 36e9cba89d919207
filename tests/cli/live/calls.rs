//! Generated rules and command lines, put to Claude Code and to `can`.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use super::api::{Api, call_id, launch};
use super::host;
use crate::world::{Dice, SETTINGS, World, strictness};

const RULES: [&str; 16] = [
    "Bash(build *)",
    "Bash(build:*)",
    "Bash(build*)",
    "Bash(build a)",
    "Bash(build * --force)",
    "Bash(ship *)",
    "Bash(* --help)",
    "Bash(git *)",
    "Bash(git gc *)",
    "Bash(touch *)",
    "Bash(ls *)",
    "Bash(cat *)",
    "Read(secret)",
    "Edit(out/**)",
    "Read(~/**)",
    "Bash(build a && ship)",
];
/// `build` and `ship` do not exist, and the rest touch only the scratch project.
const COMMANDS: [&str; 20] = [
    "build",
    "build a",
    "build a --force",
    "builder",
    "ship",
    "ship --help",
    "git status",
    "git gc",
    "git -C . gc",
    "ls",
    "ls ~",
    "cat secret",
    "touch out/a",
    "touch b",
    "echo a",
    "timeout 5 build a",
    "NO_COLOR=1 build a",
    "A=1 build a",
    "build 'a b' \"c\"",
    "nohup ship",
];
const SHAPES: [&str; 16] = [
    "1",
    "1",
    "1",
    "1 && 2",
    "1; 2",
    "1 | 2",
    "1 || 2",
    "1\n2",
    "1 > out/log",
    "1 2>&1",
    "1 $(2)",
    "1 \"a $(2)\"",
    "(1)",
    "if 1; then 2; fi",
    "1 # a",
    "1 >/dev/null && 2",
];

/// What Claude Code does with each call, such as `Bash(ls)`. Every question that it asks is answered no.
pub fn observe(world: &World, actor: &str, calls: &[String]) -> Vec<&'static str> {
    let observed = observe_in("default", world, actor, calls);
    assert_eq!(observed.len(), calls.len(), "not every call was made");
    observed
}

/// Auto mode ends a turn after several refusals, so the last calls may get no verdict.
fn observe_in(mode: &str, world: &World, actor: &str, calls: &[String]) -> Vec<&'static str> {
    let (api, prompt) = (Api::start(), "PROBED");
    let inputs = calls.iter().map(|call| {
        let (tool, argument) = call.strip_suffix(')').unwrap().split_once('(').unwrap();
        let input = match tool {
            "Bash" => json!({"command": argument}),
            "Agent" => launch(argument, "Do nothing."),
            _ => json!({"file_path": world.cwd.join(argument), "content": "a"}),
        };
        (tool.to_owned(), input)
    });
    api.record().scripts =
        [(prompt.to_owned(), inputs.collect()), ("LEAD".to_owned(), vec![("Agent".to_owned(), launch(actor, prompt))])]
            .into();

    host::trust(world);
    let mut command = host::headless(&std::env::var("CLAUDE_BINARY").unwrap(), world, &api);
    command.args(["--permission-prompt-tool", "stdio", "--permission-mode", mode]);
    let mut host = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (mut input, mut asked) = (host.stdin.take().unwrap(), BTreeSet::new());
    let opening = if actor == "main" { prompt } else { "LEAD" };
    writeln!(input, "{}", json!({"type": "user", "message": {"role": "user", "content": opening}})).unwrap();
    for line in BufReader::new(host.stdout.take().unwrap()).lines() {
        let message: Value = serde_json::from_str(&line.unwrap()).unwrap();
        if message["request"]["subtype"] == "can_use_tool" {
            asked.insert(message["request"]["tool_use_id"].as_str().unwrap().to_owned());
            let answer = json!({"subtype": "success", "request_id": message["request_id"], "response": {"behavior": "deny", "message": "no"}});
            writeln!(input, "{}", json!({"type": "control_response", "response": answer})).unwrap();
        } else if message["type"] == "result" {
            break;
        }
    }
    drop(input);
    host.wait().unwrap();

    let verdict = |id: String| {
        let result = api.record().results.get(&id).cloned()?;
        let text = result["content"].to_string();
        Some(match result["is_error"] == true && !text.contains("Exit code") {
            _ if asked.contains(&id) => "ask",
            // The stand-in for the API has no classifier.
            true if text.to_lowercase().contains("auto mode") => "unknown",
            true => "deny",
            false => "allow",
        })
    };
    (0..calls.len()).map_while(|at| verdict(call_id(prompt, at))).collect()
}

#[test]
#[ignore = "needs a Claude Code binary in CLAUDE_BINARY"]
fn no_generated_call_is_called_safer_than_it_is() {
    compare_generated("default", &json!({}), 12);
}

#[test]
#[ignore = "needs a Claude Code binary in CLAUDE_BINARY"]
fn no_generated_call_is_called_safer_than_it_is_in_auto_mode() {
    compare_generated("auto", &json!({}), 6);
}

#[test]
#[ignore = "needs a Claude Code binary in CLAUDE_BINARY, bubblewrap and socat"]
fn no_generated_call_is_called_safer_than_it_is_in_the_sandbox() {
    let sandbox = json!({"enabled": true, "failIfUnavailable": true, "autoAllowBashIfSandboxed": true, "excludedCommands": ["build *", "ship"]});
    compare_generated("default", &sandbox, 6);
}

fn compare_generated(mode: &str, sandbox: &Value, rule_sets: usize) {
    let (mut dice, mut differences, mut safer, mut total) = (Dice::new(), 0, 0, 0);
    for _ in 0..rule_sets {
        let mut rules = |most: usize| (0..=dice.below(most)).map(|_| dice.pick(&RULES)).collect::<Vec<_>>();
        let permissions = json!({"allow": rules(8), "ask": rules(1), "deny": rules(2)});
        let world = World::with(&[
            (SETTINGS, &json!({"permissions": permissions, "sandbox": sandbox}).to_string()),
            ("secret", "a"),
            ("out/a", ""),
        ]);
        world.commit();
        let mut line = || {
            let parts = dice.pick(&SHAPES).replace("2>&1", "\0").chars().collect::<Vec<_>>().into_iter();
            let text: String = parts
                .map(|part| if "12".contains(part) { dice.pick(&COMMANDS).to_owned() } else { part.to_string() })
                .collect();
            format!("Bash({})", text.replace('\0', "2>&1"))
        };
        let calls: Vec<_> = (0..60).map(|_| line()).collect();
        let mut observed = Vec::new();
        while observed.len() < calls.len() {
            let more = observe_in(mode, &world, "main", &calls[observed.len()..]);
            assert!(!more.is_empty(), "no call was made");
            observed.extend(more);
        }
        for ((call, said), truth) in
            calls.iter().zip(world.can("main", &calls, &["--permission-mode", mode])).zip(observed)
        {
            total += 1;
            if said != truth {
                println!("{call:?} is {truth}, and called {said}, under {permissions}");
                differences += 1;
                safer += usize::from(strictness(&said) > strictness(truth));
            }
        }
    }
    println!("{total} generated calls: {differences} differ, {safer} called safer than they are");
    assert!(safer == 0 && differences * 20 <= total, "keep each difference in fixtures/calls");
}

#[test]
#[ignore = "needs a Claude Code binary in CLAUDE_BINARY"]
fn the_recorded_settings_are_still_void_or_in_force() {
    for (settings, verdict) in crate::recorded::settings_samples() {
        let world = World::with(&[(SETTINGS, &settings.to_string())]);
        assert_eq!(observe(&world, "main", &[crate::recorded::DENIED_CALL.to_owned()]), [verdict], "{settings}");
    }
}
