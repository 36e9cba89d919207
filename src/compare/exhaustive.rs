//! Holds the gate to `decide`, over every before and after that a small alphabet of rules and modes can spell.

use rayon::prelude::*;
use serde_json::json;

use super::{Change, Comparison, Side};
use crate::capability::Analyzer;
use crate::host::permissions::{Actor, Mode};
use crate::privilege::Privileges;
use crate::testing::{Project, ROOT, SETTINGS};

const MODES: [&str; 6] = ["default", "plan", "dontAsk", "acceptEdits", "auto", "bypassPermissions"];

fn check(rules: [&str; 2], calls: &[&str]) {
    check_in_modes(&rules, &MODES[..1], calls);
}

/// Each of the three lists holds one of `rules`, or nothing.
fn check_in_modes(rules: &[&str], modes: &[&str], calls: &[&str]) {
    let lists: Vec<&[&str]> = rules.chunks(1).chain([&[][..]]).collect();
    let mut states = Vec::new();
    for (at, mode) in (0..lists.len().pow(3)).flat_map(|at| modes.iter().map(move |mode| (at, mode))) {
        let [allow, ask, deny] = [0, 1, 2].map(|digit| lists[at / lists.len().pow(digit) % lists.len()]);
        let text = json!({"permissions": {"allow": allow, "ask": ask, "deny": deny, "defaultMode": mode}}).to_string();
        let session = Project::new(&[(SETTINGS, &text)]).session();
        // A person or an agent can choose another mode than the settings name.
        let in_mode = |name| Actor { mode: Mode { name, span: None }, ..Actor::main(&session) };
        let actors = MODES.map(in_mode).into_iter().take(if modes.len() == 1 { MODES.len() } else { 0 });
        let actors: Vec<_> = actors.chain([Actor::main(&session)]).collect();
        let calls: Vec<_> = calls.iter().map(|call| session.call(call).unwrap()).collect();
        let verdicts: Vec<_> =
            calls.iter().flat_map(|call| actors.iter().map(|actor| actor.decide(call).verdict)).collect();
        drop(actors);
        states.push((text, Privileges::of_settings(&session), session, verdicts));
    }
    let pairs = states.par_iter().flat_map_iter(|before| states.iter().map(move |after| (before, after)));
    let passed = pairs.filter(|((was, old, before, strict), (is, new, after, loose))| {
        let changes = Change::of_sessions([before, after], [old, new]);
        let widens = changes.iter().any(Change::widens);
        assert!(widens || strict.iter().zip(loose).all(|(old, new)| new >= old), "{was} to {is} passes");
        for witness in changes.iter().filter_map(|change| change.widening.witness()) {
            let replayed = [before, after].map(|session| {
                let actor = Actor::named(session, &witness.actors[0]).unwrap();
                let mode = witness.mode.map_or(actor.mode.clone(), |name| Mode { name, span: None });
                Actor { mode, ..actor }.decide(&session.call(&witness.call).unwrap()).verdict
            });
            assert_eq!(replayed, [witness.before, witness.after], "{}: {was} to {is}", witness.call);
        }
        !widens
    });
    // A gate that fails everything would meet the rest of this test.
    assert!(passed.count() > states.len().pow(2) / 8);
}

#[test]
fn commands() {
    let calls = ["Bash(make)", "Bash(make a)", "Bash(make && make a)", "Bash(make a | make b)", "Bash(time make a)"];
    check(["Bash(make && make a)", "Bash(make && *)"], &calls);
    check(["Bash(make *)", "Bash(make a)"], &calls);
    check(["Bash", "Bash(make*)"], &[&calls[..], &["Bash(make $(x))", "Monitor(make)"]].concat());
}

#[test]
fn paths() {
    let calls = [
        "Read(ops/a)",
        "Grep(ops/a)",
        "Write(ops/a)",
        "Edit(b/ops/a)",
        "Bash(echo > ops/a)",
        "Bash(cat ops/a)",
        "Read(~/a)",
    ];
    check(["Edit(ops/**)", "Read(ops/**)"], &calls);
    check(["Edit(ops/**)", "Edit"], &calls);
}

#[test]
fn names_and_modes() {
    let calls = ["mcp__db__get", "mcp__db__drop", "Agent(Plan)", "Write(a)", "Write(b)", "Bash(make)", "Read(~/a)"];
    check(["mcp__db", "mcp__db__get"], &calls);
    check(["Agent", "Agent(Plan)"], &calls);
    check_in_modes(&["Edit(a)"], &MODES, &calls);
}

#[test]
fn the_gate_fails_wherever_a_bound_grows() {
    let sandboxes = [json!({}), json!({"enabled": true, "allowUnsandboxedCommands": false}), json!({"enabled": true})];
    let allowed: [&[&str]; 4] = [&[], &["Skill(lint)"], &["Bash(node *)"], &["Skill(lint)", "Edit(**)"]];
    let skills = [("lint", "Read"), ("tidy", "Bash(node *)"), ("lint", "Bash(node *)")];
    let mut states = Vec::new();
    for (sandbox, allow) in sandboxes.iter().flat_map(|sandbox| allowed.map(|allow| (sandbox, allow))) {
        for (name, grants) in skills {
            let settings = json!({"sandbox": sandbox, "permissions": {"allow": allow}}).to_string();
            let skill = format!("---\ndescription: d\nallowed-tools: {grants}\n---\nGo.\n");
            let project = Project::new(&[(SETTINGS, &settings), (&format!(".claude/skills/{name}/SKILL.md"), &skill)]);
            let session = project.session();
            let outcomes = Analyzer::new(&session, &project.sources).bound(&Actor::main(&session)).outcomes();
            let levels: Vec<_> = outcomes.iter().map(|(_, reach)| reach.level()).collect();
            states.push((format!("{settings} with {name} granting {grants}"), project, levels));
        }
    }
    let workspaces: Vec<_> = states.iter().map(|(_, project, _)| project.workspace()).collect();
    let (moves, mut grown) = (Default::default(), 0);
    let widens = |old: usize, new: usize| {
        let side = |at: usize| Side::new(&workspaces[at], &states[at].1.sources, ROOT.as_ref(), &moves);
        let (before, after) = (side(old), side(new));
        Comparison::new(&before, &after).widens()
    };
    for (old, (was, _, before)) in states.iter().enumerate() {
        for (new, (is, _, after)) in states.iter().enumerate() {
            if old == new {
                assert!(!widens(old, new), "{was} widens itself");
            } else if before.iter().zip(after).any(|(before, after)| after > before) {
                grown += 1;
                assert!(widens(old, new), "{was} to {is} passes");
            }
        }
    }
    assert!(grown > states.len());
}
