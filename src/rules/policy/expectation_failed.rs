use crate::host::permissions::{Actor, Call, Verdict};
use crate::policy::Expectation;
use crate::rules::prelude::*;
use crate::text::nearest;

declare_rule! {
    id: "expectation-failed",
    group: Policy,
    severity: Error,
    checks: [Workspace(check)],
}

fn check(workspace: &Workspace) -> Vec<Finding> {
    let Some(session) = &workspace.policy_session else { return Vec::new() };
    let config = workspace.selection.config;
    let actors: Vec<_> = Actor::all(session).collect();
    let mut findings = Vec::new();
    for expectation in &config.expectations {
        for pattern in
            expectation.actors.iter().filter(|pattern| !actors.iter().any(|actor| pattern.value.matches(&actor.name)))
        {
            let written = pattern.value.as_str();
            let meant = nearest(written, actors.iter().map(|actor| actor.name.as_str()).take(CANDIDATES));
            // A wildcard may be waiting for its first actor, but a name that matches none is a test that never runs.
            findings.push(
                Finding::new(
                    &RULE,
                    &pattern.span,
                    format!("nothing is tested for {}, which matches no actor", code(written)),
                )
                .help(did_you_mean(meant.unwrap_or("main")))
                .subject(written)
                .softened_if(written.contains('*')),
            );
        }
        let tested: Vec<_> = actors.iter().filter(|actor| expectation.is_for(&actor.name)).collect();
        for (text, expected) in &expectation.calls {
            let Ok(call) = Call::parse(&text.value, &session.place, &session.extensions) else { continue };
            let decisions = tested.iter().map(|actor| (actor.name.as_str(), actor.decide(&call)));
            let failures: Vec<_> =
                decisions.filter(|(_, decision)| !Expectation::is_met(*expected, decision.verdict)).collect();
            let Some((first, decision)) = failures.first() else { continue };
            let alike =
                failures.iter().filter(|(_, other)| other.verdict == decision.verdict).map(|(name, _)| code(name));
            let message = format!("{} {} for {}", command(&text.value), outcome(decision.verdict), all_of(alike));
            let label = match expected {
                Verdict::Deny => "expected to be denied",
                Verdict::Ask => "expected to ask, or to be denied",
                _ => "expected to run unprompted",
            };
            let mut finding = Finding::new(&RULE, &text.span, message).label(label);
            for ground in decision.grounds.iter().take(4) {
                finding = finding.related(
                    ground.span.as_ref().filter(|span| span.file.real_path().is_some()),
                    &ground.reason.what(),
                );
            }
            let why = decision.grounds.first().map(|ground| format!("for {}, {}; ", code(first), ground.reason.what()));
            findings.push(
                finding
                    .help(format!(
                        "{}change the rules, or have the expectation changed in a change of its own",
                        why.unwrap_or_default()
                    ))
                    .subjects(
                        failures
                            .iter()
                            .map(|(name, decision)| format!("{name} {} {}", decision.verdict, command(&text.value))),
                    ),
            );
        }
    }
    findings
}

fn outcome(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Allow => "runs unprompted",
        Verdict::Unknown => "may run unprompted",
        Verdict::Ask => "asks",
        Verdict::Deny => "is denied",
    }
}
