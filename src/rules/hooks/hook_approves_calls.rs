use crate::capability::Outcome;
use crate::groups::grouped;
use crate::host::AutorunKind;
use crate::host::permissions::Reason;
use crate::project::Certainty;
use crate::rules::prelude::*;

declare_rule! {
    id: "hook-approves-calls",
    group: Hooks,
    severity: Warning,
    risk: High,
    checks: [Context(check)],
}

fn check(context: &Context) -> Vec<Finding> {
    // Only a hook that is asked about calls, or a mod, can approve one. Most projects have neither.
    let may_approve = |startup: &crate::project::Startup| {
        startup.kind == AutorunKind::Mod || CATALOG.hooks.guards.contains(&startup.name)
    };
    if !context.startups().iter().any(may_approve) {
        return Vec::new();
    }
    let approved =
        context.exposures(Outcome::AnyCode).into_iter().filter(|exposed| exposed.certainty == Certainty::Approved);
    let lines = approved.flat_map(|exposed| exposed.lines.iter().map(move |line| (line, exposed)));
    let approving = lines.filter(|((_, reason), _)| matches!(reason, Reason::HookApproves | Reason::ModApproves));
    let by_line = grouped(approving, |((span, _), _)| (span.path().to_owned(), span.range.start));
    let findings = by_line.into_iter().filter_map(|(_, causes)| {
        let ((span, reason), _) = causes.first()?;
        let (kind, label, help) = match reason {
            Reason::ModApproves => (
                "mod",
                "a mod's code can approve any call, even one that a deny rule for Bash stops",
                "read the mod's code, and remove it unless you trust it",
            ),
            _ => (
                "hook",
                "its code can answer `allow`, which skips the prompt",
                "check what the hook approves: to let a call go on to the usual prompt, it should print nothing",
            ),
        };
        let risk = Risk::new(RiskLevel::High, format!("A {kind} can approve calls in your place"), help)
            .caused_by(span, label);
        let risk = causes.iter().fold(risk, |risk, (_, exposed)| risk.in_session(&exposed.session));
        Some(
            Finding::new(&RULE, &only(span, ""), format!("this {kind} can approve calls that would ask"))
                .label(label)
                .help(help)
                .subject(kind)
                .risk(risk),
        )
    });
    findings.collect()
}
