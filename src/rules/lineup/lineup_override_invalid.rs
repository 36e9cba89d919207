use crate::host::{Fate, Mistake};
use crate::rules::prelude::*;
use crate::rules::tools::edits;

declare_rule! {
    id: "lineup-override-invalid",
    group: Lineup,
    severity: Error,
    checks: [Workspace(check)],
}

fn check(workspace: &Workspace) -> Vec<Finding> {
    let mut findings = Vec::new();
    for changes in workspace.lineup.iter().flat_map(|setup| &setup.overrides) {
        findings.extend(changes.problems.iter().map(|problem| {
            let consequence = if problem.is_fatal() {
                "Lineup ignores this override"
            } else {
                "Lineup ignores a key of this override"
            };
            from_problem(&RULE, problem, consequence)
        }));
        // Other hosts have other tools.
        let Some((tools, context)) =
            changes.tools.as_ref().filter(|_| changes.is_for_claude_code).zip(workspace.contexts.first())
        else {
            continue;
        };
        let agent = context.session.resolve(tools);
        findings.extend(agent.tools.fates.iter().filter(|(_, fate)| matches!(fate, Fate::Unknown)).map(
            |(entry, _)| {
                Finding::new(
                    &RULE,
                    &entry.span,
                    format!("{} is not a tool, so the role gets nothing from it", code(&entry.text)),
                )
                .help(edits::advice(&Mistake::of(entry.name())))
                .subject(&entry.text)
                .softened_if(true)
            },
        ));
    }
    findings
}
