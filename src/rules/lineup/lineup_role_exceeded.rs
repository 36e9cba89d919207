use crate::host::Cause;
use crate::lineup::{LINEUP, LineupRole};
use crate::policy::Breach;
use crate::rules::prelude::*;

pub fn check(definition: &Definition, context: &Context) -> Vec<Finding> {
    let role = definition.plugin_name().and_then(|_| LINEUP.role_of(definition));
    role.map(|role| findings(role, &context.shared_session().resolve(definition), "remove")).unwrap_or_default()
}

pub fn check_overrides(workspace: &Workspace) -> Vec<Finding> {
    let overrides = workspace.lineup.iter().flat_map(|setup| &setup.overrides);
    let lists = overrides.filter_map(|own| Some((own.role?, own.tools.as_ref()?, workspace.contexts.first()?)));
    lists
        .flat_map(|(role, tools, context)| {
            findings(role, &context.session.resolve(tools), "this list replaces the role's own; remove")
        })
        .collect()
}

fn findings(role: &LineupRole, agent: &Agent, advice: &str) -> Vec<Finding> {
    let excesses = role.policy().map(|policy| policy.excesses(agent, || None)).unwrap_or_default();
    let beyond_memory = excesses.into_iter().filter(|excess| !matches!(excess.breach, Breach::Tools(Cause::Memory)));
    let findings = beyond_memory.map(|excess| {
        let tools = all_of(&excess.items);
        Finding::new(
            Rule::LineupRoleExceeded,
            excess.granted_at,
            format!("Lineup's {} holds {tools}, though it {}", role.name, role.intent),
        )
        .help(format!("{advice} {tools}"))
        .subjects(excess.items)
    });
    findings.collect()
}
