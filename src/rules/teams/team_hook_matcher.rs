use crate::rules::prelude::*;

declare_rule! {
    id: "team-hook-matcher",
    group: Teams,
    severity: Warning,
    checks: [Context(check)],
}

fn check(context: &Context) -> Vec<Finding> {
    let groups = context
        .hooks()
        .flat_map(|hooks| &hooks.groups)
        .filter(|group| CATALOG.teams.events.contains(&group.event.value));
    let findings = groups.filter_map(|group| {
        let (event, matcher) = (&group.event.value, group.filter()?);
        let finding =
            Finding::new(&RULE, &matcher.span, format!("this hook runs for every `{event}`, which takes no matcher"));
        Some(finding.help("remove the matcher, and have the script test its input").subject(event))
    });
    findings.collect()
}
