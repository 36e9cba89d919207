use crate::host::Cause;
use crate::lineup::{LINEUP, LineupRole};
use crate::privilege::Source;
use crate::rules::breaches::by_cause;
use crate::rules::prelude::*;

declare_rule! {
    id: "lineup-role-exceeded",
    group: Lineup,
    severity: Warning,
    checks: [Loaded(check), Workspace(check_overrides)],
}

fn check(definition: &Definition, context: &Context) -> Vec<Finding> {
    let role = definition.plugin_name().and_then(|_| LINEUP.role_of(definition));
    role.map(|role| findings(role, &context.shared_session().resolve(definition), "remove")).unwrap_or_default()
}

fn check_overrides(workspace: &Workspace) -> Vec<Finding> {
    let overrides = workspace.lineup.iter().flat_map(|setup| &setup.overrides);
    let lists =
        overrides.filter_map(|changes| Some((changes.role?, changes.tools.as_ref()?, workspace.contexts.first()?)));
    lists
        .flat_map(|(role, tools, context)| {
            findings(role, &context.session.resolve(tools), "this list replaces the role's own; remove")
        })
        .collect()
}

fn findings(role: &LineupRole, agent: &Agent, advice: &str) -> Vec<Finding> {
    let mut breaches = role.policy().map(|policy| policy.own_breaches(agent)).unwrap_or_default();
    breaches.retain(|held| held.source != Source::Tools(Cause::Memory));
    let findings = by_cause(&breaches).into_iter().filter_map(|alike| {
        let names = alike.iter().map(|held| held.privilege.name());
        let tools = all_of(names.clone());
        let message = format!("Lineup's {} holds {tools}, though it {}", role.name, role.intent);
        Some(
            Finding::new(&RULE, alike.first()?.span.as_ref()?, message)
                .help(format!("{advice} {tools}"))
                .subjects(names),
        )
    });
    findings.collect()
}
