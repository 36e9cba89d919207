use foldhash::HashMap;
use glob::Pattern;

use crate::capability::{Analyzer, Level, Outcome};
use crate::host::permissions::{Actor, Verdict};
use crate::host::{Session, SessionId};
use crate::policy::Expectation;
use crate::policy::Expected;
use crate::rules::prelude::*;
use crate::rules::wording::routes;
use crate::source::Spanned;
use crate::text::nearest;

declare_rule! {
    id: "expectation-failed",
    group: Policy,
    severity: Error,
    checks: [Workspace(check)],
}

fn check(workspace: &Workspace) -> Vec<Finding> {
    let projects = workspace.policy_sessions.iter().enumerate();
    projects
        .flat_map(|(at, (terminal, workflows))| in_project(workflows.sessions(terminal), at == 0, workspace))
        .collect()
}

/// A package has settings of its own, so what must not happen is tested there too. What must run is the root's affair.
fn in_project<'s>(sessions: impl Iterator<Item = &'s Session>, is_root: bool, workspace: &Workspace) -> Vec<Finding> {
    let actors_by_session: Vec<_> =
        sessions.map(|session| (session.launch.id.to_string(), Actor::all(session).collect::<Vec<_>>())).collect();
    let mut findings = Vec::new();
    for expectation in &workspace.selection.config.expectations {
        let ids = actors_by_session.iter().map(|(id, _)| id.as_str());
        // Auto mode that is switched off meets every expectation.
        let patterns = expectation
            .sessions
            .iter()
            .flatten()
            .filter(|pattern| pattern.value.as_str() != SessionId::Auto.to_string());
        let mut untested: Vec<_> = patterns.filter_map(|pattern| unmatched(pattern, "session", ids.clone())).collect();
        let names = actors_by_session.iter().take(1).flat_map(|(_, actors)| actors).map(|actor| actor.name.as_str());
        untested.extend(
            expectation.actors.iter().filter_map(|pattern| unmatched(pattern, "agent or skill", names.clone())),
        );
        if is_root {
            findings.extend(untested);
        }

        let patterns = expectation.session_patterns();
        for (_, actors) in actors_by_session.iter().filter(|(id, _)| patterns.iter().any(|pattern| pattern.matches(id)))
        {
            let tested: Vec<_> = actors.iter().filter(|actor| expectation.is_for(&actor.name)).collect();
            findings.extend(expectation.calls.iter().filter_map(|(text, expected)| match expected {
                Expected::Verdict(Verdict::Allow) if !is_root => None,
                Expected::Verdict(verdict) => failure(text, *verdict, &tested, workspace),
                Expected::Never => leak(text, &tested, workspace),
            }));
        }
    }
    findings
}

/// A wildcard may be waiting for its first match, but a name that matches nothing is a test that never runs.
fn unmatched<'a>(
    pattern: &Spanned<Pattern>,
    kind: &str,
    names: impl Iterator<Item = &'a str> + Clone,
) -> Option<Finding> {
    if names.clone().any(|name| pattern.value.matches(name)) {
        return None;
    }
    let written = pattern.value.as_str();
    let finding =
        Finding::new(&RULE, &pattern.span, format!("nothing is tested for {}, which matches no {kind}", code(written)));
    let meant = nearest(written, names.take(CANDIDATES)).unwrap_or_default();
    Some(finding.help(did_you_mean(meant)).subject(written).softened_if(written.contains('*')))
}

fn failure(text: &Spanned<String>, expected: Verdict, tested: &[&Actor], workspace: &Workspace) -> Option<Finding> {
    let session = tested.first()?.session;
    let (call, place) = (session.call(&text.value).ok()?, place_of(session, workspace));
    let decisions = tested.iter().map(|actor| (actor.name.as_str(), actor.decide(&call)));
    let failures: Vec<_> = decisions.filter(|(_, decision)| !Expectation::is_met(expected, decision.verdict)).collect();
    let (first, decision) = failures.first()?;
    let alike = failures.iter().filter(|(_, other)| other.verdict == decision.verdict).map(|(name, _)| code(name));
    let message = format!("{} {} for {}{place}", command(&text.value), outcome(decision.verdict), all_of(alike));
    let label = match expected {
        Verdict::Deny => "expected to be denied",
        Verdict::Ask => "expected to ask, or to be denied",
        _ => "expected to run unprompted",
    };
    let mut finding = Finding::new(&RULE, &text.span, message).label(label);
    for ground in decision.grounds.iter().take(4) {
        finding =
            finding.related(ground.span.as_ref().filter(|span| span.file.real_path().is_some()), &ground.reason.what());
    }
    let why = decision.grounds.first().map(|ground| format!("for {}, {}; ", code(first), ground.reason.what()));
    let help =
        format!("{}change the rules, or have the expectation changed in a change of its own", why.unwrap_or_default());
    let subjects =
        failures.iter().map(|(name, decision)| format!("{name} {} {}{place}", decision.verdict, command(&text.value)));
    Some(finding.help(help).subjects(subjects))
}

fn leak(text: &Spanned<String>, tested: &[&Actor], workspace: &Workspace) -> Option<Finding> {
    let session = tested.first()?.session;
    let (outcome, place) = (text.value.parse::<Outcome>().ok(), place_of(session, workspace));
    let call = session.call(&text.value).ok();
    let (analyzer, mut known) = (Analyzer::new(session, &workspace.contexts.first()?.sources), HashMap::default());
    let reach_of = |actor| match (outcome, &call) {
        (Some(outcome), _) => Some(analyzer.bound(actor).outcome(outcome)),
        (None, call) => Some(analyzer.bound(actor).reach_call(call.as_ref()?)),
    };
    let answers = tested.iter().filter_map(|actor| {
        Some((actor.name.as_str(), known.entry(analyzer.key(actor)).or_insert_with(|| reach_of(actor)).clone()?))
    });
    let mut leaks: Vec<_> = answers.filter(|(_, reach)| reach.level() != Level::Closed).collect();
    leaks.sort_by_key(|(_, reach)| std::cmp::Reverse(reach.level()));
    let (first, reach) = leaks.first()?;
    let alike = leaks.iter().filter(|(_, other)| other.level() == reach.level()).map(|(name, _)| code(name));
    let can = if reach.level() == Level::Open { "can" } else { "may be able to" };
    let what = outcome.map_or_else(|| format!("have the effect of {}", command(&text.value)), |outcome| outcome.what());
    let message = format!("{}{place} {can} {what} without asking", all_of(alike));
    let finding = Finding::new(&RULE, &text.span, message)
        .label("expected never to happen")
        .related(reach.span(), "this leads to it");
    let help = format!(
        "for {}, {}; `lineup-lint harden` proposes a change",
        code(first),
        routes::explain(reach, &session.place)
    );
    let subjects =
        leaks.iter().map(|(name, reach)| format!("{name} {} {}{place}", reach.level(), command(&text.value)));
    Some(finding.help(help).subjects(subjects))
}

fn outcome(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Allow => "runs unprompted",
        Verdict::Unknown => "may run unprompted",
        Verdict::Ask => "asks",
        Verdict::Deny => "is denied",
    }
}

/// Names the session unless it is the terminal's, and the folder unless it is the one that the policy file is in.
fn place_of(session: &Session, workspace: &Workspace) -> String {
    let (folder, config) = (&session.place.cwd, workspace.selection.config);
    let home = config.file.as_ref().and_then(|file| file.path.parent()).unwrap_or(folder);
    let name = match config.root() {
        _ if home == folder => return in_session(session),
        Some(root) if root != folder => paths::display(root, folder),
        _ => paths::name(folder),
    };
    format!("{} in {}", in_session(session), code(&name))
}
