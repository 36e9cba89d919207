use foldhash::HashSet;

use crate::capability::Outcome;
use crate::groups::grouped;
use crate::host::permissions::Reason;
use crate::project::{Certainty, Exposed};
use crate::rules::prelude::*;
use crate::rules::wording::exposures::{as_help, how, name_of, remedy_for, subject_of};
use crate::rules::wording::routes;

declare_rule! {
    id: "allow-reaches-further",
    group: Permissions,
    severity: Note,
    risk: Medium,
    checks: [Context(check)],
}

/// Each line is told once, for the gravest thing that it gives.
fn check(context: &Context) -> Vec<Finding> {
    let key = |exposed: &Exposed| exposed.main_line().map(|(span, _)| (span.path().to_owned(), span.range.start));
    let any_code = context.exposures(Outcome::AnyCode);
    let is_grave = |exposed: &&Exposed| {
        matches!(exposed.certainty, Certainty::Direct | Certainty::Approved)
            || (exposed.is_public && exposed.is_proven())
    };
    let mut told: HashSet<_> = any_code.iter().copied().filter(is_grave).map(key).collect();
    // Where any code runs already, nothing less is news.
    let settled: HashSet<_> = any_code.iter().copied().filter(is_grave).map(|exposed| &exposed.session).collect();
    let mut findings = Vec::new();
    let proven = Outcome::ALL.map(|outcome| (outcome, true));
    for (outcome, is_proven) in proven.into_iter().chain([(Outcome::AnyCode, false)]) {
        let wanted = context
            .exposures(outcome)
            .into_iter()
            .filter(|exposed| exposed.is_proven() == is_proven && !settled.contains(&exposed.session));
        let new: Vec<_> = wanted.filter(|exposed| key(exposed).is_some() && told.insert(key(exposed))).collect();
        let combined =
            new.iter().filter(|exposed| exposed.certainty == Certainty::Combined).flat_map(|exposed| &exposed.lines);
        told.extend(combined.map(|(span, _)| Some((span.path().to_owned(), span.range.start))));
        let by_file = grouped(new, |exposed| key(exposed).map(|(path, _)| path));
        findings.extend(by_file.into_iter().filter_map(|(_, causes)| finding(outcome, &causes, context)));
    }
    findings
}

fn finding(outcome: Outcome, causes: &[&Exposed], context: &Context) -> Option<Finding> {
    let first = causes.first()?;
    let (title, remedy) = match (first.is_proven(), outcome) {
        (false, _) => (
            "lineup-lint cannot rule out that these lines let Claude run any program".to_owned(),
            "name exact commands, or turn on the sandbox".to_owned(),
        ),
        (true, Outcome::AnyCode) => (
            "Claude can run any program by first changing a file that is run without asking".to_owned(),
            remedy_for(outcome, first, context),
        ),
        (true, _) => (format!("Claude can {} without asking", outcome.what()), remedy_for(outcome, first, context)),
    };
    let mut risk = Risk::new(RiskLevel::Medium, &title, &remedy);
    for exposed in causes {
        let (span, reason) = exposed.main_line()?;
        let said = match (exposed.is_proven(), outcome, reason) {
            (true, Outcome::AnyCode, _) => format!("{} {}", name_of(reason), how(exposed)),
            (false, _, Reason::HookUnread(_) | Reason::InDoubt(_) | Reason::SandboxLeaks) => reason.what(),
            (false, _, Reason::RunsByItself(_)) => format!("{} may load files that Claude can change", name_of(reason)),
            _ => name_of(reason),
        };
        risk = risk.in_session(&exposed.session).caused_by(span, said);
    }
    for (span, reason) in first.lines.iter().filter(|(span, _)| {
        first.certainty == Certainty::Combined && first.main_line().is_some_and(|(main, _)| main != span)
    }) {
        risk = risk.caused_by(span, format!("{} lets Claude change it", name_of(reason)));
    }
    let lines = || causes.iter().filter_map(|exposed| exposed.main_line());
    let finding = Finding::new(&RULE, &first.main_line()?.0, title)
        .label(routes::explain(&first.evidence, &context.session.place));
    let finding = finding.related(lines().skip(1).take(4).map(|(span, _)| span), "and so may this");
    let help = as_help(&remedy);
    Some(finding.help(help).subjects(lines().map(|(_, reason)| subject_of(reason))).risk(risk))
}
