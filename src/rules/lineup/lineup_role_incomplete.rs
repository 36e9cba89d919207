use crate::lineup::{LINEUP, LineupRole, Setup, version_numbers};
use crate::rules::prelude::*;

declare_rule! {
    id: "lineup-role-incomplete",
    group: Lineup,
    severity: Note,
    checks: [Agent(check), Workspace(check_overrides)],
}

fn check(agent: &Agent, context: &Context) -> Option<Finding> {
    let role = agent.definition.plugin_name().and_then(|_| LINEUP.role_of(agent.definition))?;
    let plugin = context.plugins.iter().find(|plugin| plugin.agents.holds(agent.definition));
    lacking(role, agent, plugin.and_then(|plugin| plugin.version.as_deref()))
}

fn check_overrides(workspace: &Workspace) -> Vec<Finding> {
    let Some((Setup { plugin, overrides, .. }, context)) = workspace.lineup.as_ref().zip(workspace.contexts.first())
    else {
        return Vec::new();
    };
    let version = plugin.as_ref().and_then(|plugin| plugin.version.as_deref());
    let own_host = overrides.iter().filter(|changes| changes.is_for_claude_code);
    own_host
        .filter_map(|changes| lacking(changes.role?, &context.session.resolve(changes.tools.as_ref()?), version))
        .collect()
}

fn lacking(role: &LineupRole, agent: &Agent, version: Option<&str>) -> Option<Finding> {
    let lacking: Vec<_> =
        role.needed_tools(version.and_then(version_numbers)).filter(|tool| !agent.tools.holds(tool)).collect();
    (!lacking.is_empty()).then(|| {
        let span = agent.definition.tools.as_ref().map_or(&agent.definition.anchor, |list| &list.value);
        Finding::new(
            &RULE,
            span,
            format!("Lineup's {} lacks {}, which its stage relies on", role.name, all_of(&lacking)),
        )
        .help("add them to `tools`, and see that no deny rule removes them")
        .subjects(lacking)
    })
}
