//! What passes the gate, on projects in memory.

use super::{Comparison, Side, Uncertainty, Widening};
use crate::testing::{AGENT, CONFIG, Project, ROOT, SETTINGS, agent};

fn compare(before: &[(&str, &str)], after: &[(&str, &str)]) -> Comparison {
    let projects = [before, after].map(Project::new);
    let [old, new] = projects.each_ref().map(Project::workspace);
    Comparison::new(
        &Side::new(&old, &projects[0].sources, ROOT.as_ref(), &Default::default()),
        &Side::new(&new, &projects[1].sources, ROOT.as_ref(), &Default::default()),
    )
}

#[test]
fn a_rule_is_harmless_wider_or_unproven() {
    let wild = format!(r#""deny": ["Bash(rm{} *)"]"#, "*".repeat(70));
    for (before, after, expected) in [
        (
            r#""ask": ["Edit(ops/**)"]"#,
            r#""ask": ["Edit(ops/**)"], "allow": ["Edit(ops/**)"]"#,
            Ok("Bash(echo x > ops/notes.md)"),
        ),
        (
            r#""deny": ["Bash(make && make install)"]"#,
            r#""deny": ["Bash(make && *)"]"#,
            Ok("Bash(make && make install)"),
        ),
        (
            r#""deny": ["Bash(sudo *)"]"#,
            r#""deny": ["Bash(sudo *)"], "ask": ["Bash(make a)"]"#,
            Ok("Bash(sudo make a)"),
        ),
        (r#""defaultMode": "default""#, r#""defaultMode": "plan""#, Ok("Bash(make)")),
        (r#""deny": ["Bash(rm -f *)"]"#, &wild, Err(Some(Uncertainty::TooComplex))),
        (r#""deny": ["Agent(elsewhere)"]"#, "", Err(Some(Uncertainty::NoCall))),
        (r#""deny": ["Agent(model:opus)"]"#, r#""deny": ["Agent"]"#, Err(None)),
        ("", r#""allow": ["Read(.claude/**)", "Agent(elsewhere)", "TodoWrite"]"#, Err(None)),
        (r#""allow": ["Bash(cat *)"]"#, r#""allow": ["Bash(cat /etc/*)"]"#, Err(None)),
        ("", r#""later": true"#, Err(Some(Uncertainty::UnknownKey))),
    ] {
        let [old, new] = [before, after].map(|keys| format!(r#"{{"permissions": {{{keys}}}}}"#));
        let comparison = compare(&[(SETTINGS, &old)], &[(SETTINGS, &new)]);
        let found = match comparison.settings.iter().map(|change| &change.widening).find(|widening| widening.fails()) {
            Some(Widening::Unproven(doubt)) => Err(Some(*doubt)),
            Some(widening) => Ok(widening.witness().unwrap().call.as_str()),
            None => Err(None),
        };
        assert_eq!(found, expected, "{before} to {after}");
    }
}

#[test]
fn an_agents_mode_widens_where_it_decides_more_loosely() {
    let passing = [("default", "plan"), ("default", "dontAsk"), ("acceptEdits", "default"), ("acceptEdits", "plan")];
    for (before, after) in passing.into_iter().chain([("plan", "dontAsk")]).flat_map(|(a, b)| [(a, b), (b, a)]) {
        let [old, new] = [before, after].map(|mode| agent("a", &format!("tools: Read\npermissionMode: {mode}")));
        let widens = compare(&[(AGENT, &old)], &[(AGENT, &new)]).widens();
        assert_eq!(widens, !passing.contains(&(before, after)), "{before} to {after}");
    }
}

#[test]
fn leaving_a_roles_files_widens_unless_the_next_role_is_as_narrow() {
    let (narrow, reader) = ("[[role]]\nagents = [\"*\"]\nallow = [\"read\"]\n", agent("a", "tools: Read"));
    for (rest, widens) in [("", true), ("[[role]]\nagents = [\"*\"]", true), (narrow, false)] {
        let policy = format!("{narrow}files = [\".claude/agents/*.md\"]\n{rest}");
        let moved = compare(
            &[(CONFIG, &policy), (AGENT, &reader)],
            &[(CONFIG, &policy), (".claude/agents/more/a.md", &reader)],
        );
        assert_eq!(moved.widens(), widens, "{rest}");
    }
}
