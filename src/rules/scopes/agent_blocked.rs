use crate::rules::prelude::*;

declare_rule! {
    id: "agent-blocked",
    group: Scopes,
    severity: Warning,
    checks: [Agent(check)],
}

fn check(agent: &Agent, context: &Context) -> Option<Finding> {
    let (definition, id) = (agent.definition, code(agent.id()));
    let policy = if matches!(definition.scope(), Scope::Project | Scope::User) {
        context.session.settings.plugins_only("agents")
    } else {
        None
    };
    let (cause, message, help) = match (&policy, agent.blocked_by) {
        (Some(policy), _) => {
            (policy, format!("{id} does not load: managed settings allow only plugins' agents"), "ship it in a plugin")
        }
        (None, Some(rule)) => {
            (rule, format!("{id} cannot be launched: a deny rule blocks it"), "remove the rule, or the agent")
        }
        (None, None) => return None,
    };
    Some(Finding::new(&RULE, &definition.anchor, message).related([cause], "blocked here").help(help))
}
