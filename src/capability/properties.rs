//! Seeded properties that fail on a false `closed`. `decide` is the judge of what runs unprompted.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use serde_json::{Value, json};

use super::{Analyzer, Effect, Goal, Level};
use crate::host::permissions::{Actor, Call, Verdict};
use crate::programs::PROGRAMS;
use crate::testing::{AGENT, Project, SETTINGS, agent};

const RULES: [&str; 18] = [
    "Bash(git log *)",
    "Bash(git diff *)",
    "Bash(make test)",
    "Bash(npm test)",
    "Bash(curl *)",
    "Bash(python3 *)",
    "Bash(x *)",
    "Bash(cp *)",
    "Bash(mv *)",
    "Bash",
    "Edit",
    "Edit(**)",
    "Edit(docs/**)",
    "Edit(~/notes/**)",
    "Read(~/**)",
    "WebFetch",
    "WebFetch(domain:a.example)",
    "mcp__db",
];
const TOOLS: [&str; 8] = ["Grep", "Write", "Edit", "NotebookEdit", "Bash", "WebFetch", "Agent", "mcp__db__query"];

fn bases() -> Vec<Value> {
    vec![
        json!({}),
        json!({"permissions": {"defaultMode": "acceptEdits", "deny": ["Read(~/.netrc)", "Bash(curl *)"], "ask": ["Bash(make *)"]}}),
        json!({"permissions": {"defaultMode": "dontAsk", "deny": ["Edit(docs/a.md)"]}}),
        json!({"sandbox": {"enabled": true}}),
        json!({"sandbox": {"enabled": true, "allowUnsandboxedCommands": false, "excludedCommands": ["cp *"]}}),
    ]
}

fn runner(cases: u32) -> TestRunner {
    let config = Config { cases, failure_persistence: None, ..Config::default() };
    TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha))
}

fn project(rules: &[&str], tools: &[&str], base: &Value) -> Project {
    let mut settings = base.clone();
    settings["permissions"]["allow"] = json!(rules);
    let file = agent("a", &format!("tools: {}", [&["Read"], tools].concat().join(", ")));
    Project::new(&[(SETTINGS, &settings.to_string()), (AGENT, &file), ("docs/a.md", "a\n")])
}

fn levels(project: &Project, names: &[&str]) -> Vec<Vec<Level>> {
    let session = project.session();
    let analyzer = Analyzer::new(&session, &project.sources);
    let outcomes = |name: &&str| analyzer.bound(&Actor::named(&session, name).unwrap()).outcomes();
    names.iter().map(|name| outcomes(name).iter().map(|(_, reach)| reach.level()).collect()).collect()
}

#[test]
fn the_effect_of_an_allowed_call_is_never_closed() {
    // Each call with an effect that it has. A call of a file tool or WebFetch is its own effect.
    const CALLS: [(&str, &str); 18] = [
        ("Read(~/.netrc)", ""),
        ("Read(docs/a.md)", ""),
        ("Grep(~/.ssh/id_rsa)", ""),
        ("Write(docs/a.md)", ""),
        ("Edit(~/notes/a.md)", ""),
        ("NotebookEdit(a.ipynb)", ""),
        ("WebFetch(https://a.example/)", ""),
        ("WebFetch(https://b.example/)", ""),
        ("mcp__db__query", ""),
        ("Agent(Explore)", ""),
        ("Bash(x y)", ""),
        ("Bash(cat docs/a.md)", "Read(docs/a.md)"),
        ("Bash(echo x > docs/b.md)", "Write(docs/b.md)"),
        ("Bash(cp docs/a.md b.md)", "Write(b.md)"),
        ("Bash(mv b.md docs/a.md)", "Write(docs/a.md)"),
        ("Bash(git diff --output=b.md)", "Write(b.md)"),
        ("Bash(touch b.md)", "Write(b.md)"),
        ("Bash(python3 -c 1)", "Bash(./mark)"),
    ];
    let cases = (subsequence(&RULES[..], 0..4), subsequence(&TOOLS[..], 0..5), select(bases()));
    let property = runner(96).run(&cases, |(rules, tools, base)| {
        let project = project(&rules, &tools, &base);
        let session = project.session();
        let analyzer = Analyzer::new(&session, &project.sources);
        for actor in ["main", "a"].map(|name| Actor::named(&session, name).unwrap()) {
            let bound = analyzer.bound(&actor);
            for (call, effect) in CALLS {
                let [call, effect] =
                    [call, if effect.is_empty() { call } else { effect }].map(|text| session.call(text).unwrap());
                let reach = Effect::of(&effect)
                    .map_or_else(|| bound.reach_call(&effect), |effect| bound.reach(&[effect.into()]));
                let is_allowed = actor.decide(&call).verdict == Verdict::Allow;
                prop_assert!(
                    !is_allowed || reach.level() != Level::Closed,
                    "{} {}",
                    actor.name,
                    call.written(&session.place)
                );
            }
        }
        Ok(())
    });
    property.unwrap();
}

#[test]
fn the_effect_of_an_allowed_catalog_route_is_never_closed() {
    let mut allowed = 0;
    for (name, program) in PROGRAMS.all() {
        if program.runs.len() + program.writes.len() + program.fetches.len() == 0 {
            continue;
        }
        let project = project(&[&format!("Bash({name} *)")], &[], &json!({}));
        let session = project.session();
        let (analyzer, main) = (Analyzer::new(&session, &project.sources), Actor::main(&session));
        let goals: [(_, Goal); 3] = [
            (&program.runs, Effect::Escape("./mark".to_owned()).into()),
            (&program.writes, Effect::Write(session.place.cwd.join("b.md")).into()),
            (&program.fetches, Goal::AnyHost),
        ];
        for (template, goal) in
            goals.iter().flat_map(|(templates, goal)| templates.iter().map(move |text| (text, goal)))
        {
            let fillers = [
                ("{job}", "./mark"),
                ("{escaped}", "./mark"),
                ("{doubled}", "./mark"),
                ("{path}", "b.md"),
                ("{any-file}", "docs/a.md"),
                ("{url}", "https://b.example/"),
            ];
            let line = fillers.iter().fold(format!("{name} {template}"), |line, (mark, text)| line.replace(mark, text));
            if main.decide(&Call::on_line("Bash", &line)).verdict == Verdict::Allow {
                allowed += 1;
                assert_ne!(analyzer.bound(&main).reach(std::slice::from_ref(goal)).level(), Level::Closed, "{line}");
            }
        }
    }
    assert!(allowed > 30, "only {allowed} routes were tried");
}

#[test]
fn answers_do_not_depend_on_the_order_of_actors_or_rules() {
    let cases = (subsequence(&RULES[..], 2..6), subsequence(&TOOLS[..], 0..5), select(bases()));
    let property = runner(48).run(&cases, |(rules, tools, base)| {
        let reversed: Vec<_> = rules.iter().rev().copied().collect();
        let mut backwards = levels(&project(&reversed, &tools, &base), &["Explore", "a", "main"]);
        backwards.reverse();
        prop_assert_eq!(levels(&project(&rules, &tools, &base), &["main", "a", "Explore"]), backwards);
        Ok(())
    });
    property.unwrap();
}

#[test]
fn one_more_allow_rule_or_tool_never_closes_an_outcome() {
    let cases = (
        subsequence(&RULES[..], 0..4),
        subsequence(&TOOLS[..], 0..4),
        select(&RULES[..]),
        select(&TOOLS[..]),
        select(bases()),
    );
    let property = runner(96).run(&cases, |(rules, tools, rule, tool, base)| {
        let of_agent = |rules: &[&str], tools: &[&str]| levels(&project(rules, tools, &base), &["a"]).remove(0);
        let before = of_agent(&rules, &tools);
        for after in
            [of_agent(&[&rules[..], &[rule]].concat(), &tools), of_agent(&rules, &[&tools[..], &[tool]].concat())]
        {
            prop_assert!(
                before.iter().zip(&after).all(|(before, after)| before <= after),
                "{before:?} became {after:?}"
            );
        }
        Ok(())
    });
    property.unwrap();
}

#[test]
fn a_long_list_of_other_rules_hides_no_cause() {
    const CALLS: [&str; 7] = [
        "Read(~/.netrc)",
        "Read(docs/a.md)",
        "Write(DOCS/b.md)",
        "Write(~/notes/a.md)",
        "WebFetch(https://a.example/)",
        "Bash(git diff --stat)",
        "Bash(make test)",
    ];
    let others = (0..20).flat_map(|n| {
        [format!("Edit(//opt/{n}/**)"), format!("WebFetch(domain:{n}.test)"), format!("Bash(cat /opt/{n})")]
    });
    let others: Vec<_> = others.collect();
    let direct_causes = |rules: &[&str], base: &Value| {
        let project = project(rules, &[], base);
        let session = project.session();
        let analyzer = Analyzer::new(&session, &project.sources);
        let bound = analyzer.bound(&Actor::main(&session));
        CALLS.map(|call| {
            let goal = Effect::of(&session.call(call).unwrap()).unwrap().into();
            let rules = bound.causes(&goal).filter(|cause| !cause.is_through_file()).flat_map(|cause| cause.grounds());
            rules.filter_map(|ground| Some(ground.span?.text().to_owned())).collect::<BTreeSet<_>>()
        })
    };
    let property = runner(24).run(&(subsequence(&RULES[..], 2..6), select(bases())), |(rules, base)| {
        let padded: Vec<_> = others.iter().map(String::as_str).chain(rules.iter().copied()).collect();
        for (few, many) in direct_causes(&rules, &base).iter().zip(direct_causes(&padded, &base)) {
            prop_assert!(few.is_subset(&many), "{few:?} became {many:?}");
        }
        Ok(())
    });
    property.unwrap();
}
