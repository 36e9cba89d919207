use crate::host::teams::Switch;
use crate::rules::prelude::*;

declare_rule! {
    id: "team-hook-inactive",
    group: Teams,
    severity: Warning,
    checks: [Context(check)],
}

fn check(context: &Context) -> Vec<Finding> {
    let teams = &CATALOG.teams;
    // A plugin cannot know whether its users have teams on.
    let hooks =
        context.hooks().filter(|hooks| !context.plugins.iter().any(|plugin| std::ptr::eq(&plugin.hooks, *hooks)));
    let groups = hooks.flat_map(|hooks| &hooks.groups).map(|group| &group.event);
    let inactive = groups
        .filter(|event| teams.events.contains(&event.value) && !teams.events_without_teams.contains(&event.value));
    if Switch::of(&context.session.settings).is_on {
        return Vec::new();
    }
    let findings = inactive.map(|event| {
        Finding::new(&RULE, &event.span, format!("the `{}` hook never runs here: agent teams are off", event.value))
            .help(format!("set {} to 1 in `env`, or remove the hook", CATALOG.variables.teams))
            .subject(&event.value)
    });
    findings.collect()
}
