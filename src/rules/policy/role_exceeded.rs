use crate::host::{Cause, mcp};
use crate::policy::Role;
use crate::privilege::{Held, Privilege, Source};
use crate::rules::breaches::by_cause;
use crate::rules::prelude::*;

declare_rule! {
    id: "role-exceeded",
    group: Policy,
    severity: Error,
    checks: [Loaded(check)],
}

fn check(definition: &Definition, context: &Context) -> Vec<Finding> {
    let Some(role) = context.config().role_of(definition).filter(|_| context.is_shared(definition)) else {
        return Vec::new();
    };
    let agent = context.shared_session().resolve(definition);
    let breaches = role.breaches(&agent, || Some(context.shared_reach()));
    by_cause(&breaches).iter().filter_map(|alike| finding(&agent, role, alike)).collect()
}

fn finding(agent: &Agent, role: &Role, alike: &[&Held]) -> Option<Finding> {
    let (first, names) = (alike.first()?, alike.iter().map(|held| held.privilege.name()));
    let tools = all_of(names.clone().map(|name| if name == mcp::EVERY_TOOL { "every MCP tool" } else { name }));
    let item = code(first.privilege.name());
    let (mut span, mut held_at) = (first.span.as_ref(), None);
    let (kind, deed, label) = match (&first.source, &first.privilege) {
        (Source::Tools(Cause::Listed), _) => ("tool", format!("holds {tools}"), "granted here".to_owned()),
        (Source::Tools(Cause::Memory), _) => {
            ("tool", format!("gains {tools} through `memory`"), format!("this adds {tools}"))
        }
        (Source::Tools(Cause::Inherited), _) => {
            ("tool", format!("inherits {tools}"), "Claude Code sees no list that limits its tools".to_owned())
        }
        (Source::Reached { through, held_at: place }, _) => {
            held_at = Some(place).filter(|place| place.file.real_path().is_some());
            ("reach", format!("reaches {tools} through other agents"), format!("it can launch {}", code(through)))
        }
        (_, Privilege::Model(_)) => {
            span = agent.definition.model.as_ref().map(|model| &model.span);
            ("model", format!("runs on {item}"), agent.model.cause.what())
        }
        (_, Privilege::Memory(_)) => ("memory", format!("has the memory scope {item}"), String::new()),
        (_, Privilege::Mode(_)) => ("mode", format!("has the permission mode {item}"), String::new()),
        (_, Privilege::Hook { .. }) => ("hook", format!("has a {item} hook"), "a hook runs commands".to_owned()),
        (_, Privilege::ServerCommand { .. }) => {
            ("server", format!("starts the MCP server {item}"), "an inline server runs a command".to_owned())
        }
        _ => ("server", format!("uses the MCP server {item}"), String::new()),
    };
    let message = format!("{} {deed}, which its role forbids", code(agent.id()));
    let finding = Finding::new(&RULE, span.unwrap_or(&agent.definition.anchor), message)
        .label(label)
        .related(role.key_against(&first.privilege), "its role allows only this")
        .related(held_at, "which holds this")
        .help("narrow the agent, or have the role widened in a change of its own")
        .subjects(names.map(|name| format!("{kind} {name}")));
    Some(finding)
}
