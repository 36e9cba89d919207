use std::collections::BTreeSet;

use crate::host::permissions::Actor;
use crate::host::permissions::{Bounds, Extent};
use crate::host::{Cause, mcp};
use crate::policy::Role;
use crate::privilege::{Held, Privilege, Source};
use crate::rules::breaches::by_cause;
use crate::rules::prelude::*;
use crate::text::masked;

declare_rule! {
    id: "role-exceeded",
    group: Policy,
    severity: Error,
    checks: [Loaded(check), Skill(check_skill)],
}

fn check(definition: &Definition, context: &Context) -> Vec<Finding> {
    let roles = context.config().roles_of(definition);
    roles.flat_map(|role| of_agent(definition, role, context)).collect()
}

fn of_agent(definition: &Definition, role: &Role, context: &Context) -> Vec<Finding> {
    if !context.is_shared(definition) {
        return Vec::new();
    }
    let actor = Actor::subagent(context.shared_session(), definition);
    let breaches = role.breaches(&actor, &context.shared_reaches);
    by_cause(&breaches).iter().filter_map(|alike| finding(definition, actor.agent.as_ref(), role, alike)).collect()
}

fn check_skill(skill: &Skill, context: &Context) -> Vec<Finding> {
    if !matches!(skill.scope(), Scope::Project | Scope::Plugin) {
        return Vec::new();
    }
    context.config().roles_of(skill).flat_map(|role| of_skill(skill, role, context)).collect()
}

fn of_skill(skill: &Skill, role: &Role, context: &Context) -> Vec<Finding> {
    let breaches = role.skill_breaches(skill, context.shared_session(), &context.shared_reaches);
    let (own, forked): (Vec<_>, Vec<_>) = breaches.iter().partition(|held| held.source == Source::Written);
    let mut findings: Vec<_> = own.into_iter().filter_map(|held| finding(skill, None, role, &[held])).collect();
    if let (Some(first), Some(fork)) = (forked.first(), &skill.fork) {
        let names: BTreeSet<_> = forked.iter().map(|held| masked(held.privilege.name())).collect();
        let message = format!("{} forks to an agent with {}, which its role forbids", title(skill), all_of(&names));
        findings.push(
            Finding::new(&RULE, &skill.text("agent").map_or(fork.clone(), |agent| agent.span), message)
                .related(role.key_against(&first.privilege), "its role allows only this")
                .help("fork to a narrower agent, or have the role widened in a change of its own")
                .subjects(names.iter().map(|name| format!("tool {name}"))),
        );
    }
    findings
}

fn finding(document: &Document, agent: Option<&Agent>, role: &Role, alike: &[&Held]) -> Option<Finding> {
    let (first, names) = (alike.first()?, alike.iter().map(|held| masked(held.privilege.name())));
    let tools = all_of(names.clone().map(|name| if name == mcp::EVERY_TOOL { "every MCP tool".into() } else { name }));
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
        (_, Privilege::Tool { .. } | Privilege::Part { .. }) => {
            ("tool", format!("pre-approves {item}"), "granted here".to_owned())
        }
        (_, Privilege::Model(_)) => {
            span = document.model.as_ref().map(|model| &model.span);
            ("model", format!("runs on {item}"), agent.map(|agent| agent.model.cause.what()).unwrap_or_default())
        }
        (_, Privilege::Memory(_)) => ("memory", format!("has the memory scope {item}"), String::new()),
        (_, Privilege::Mode(_)) => ("mode", format!("has the permission mode {item}"), String::new()),
        (_, Privilege::Hook { .. }) => ("hook", format!("has a {item} hook"), "a hook runs commands".to_owned()),
        (_, Privilege::ServerCommand { .. }) => {
            ("server", format!("starts the MCP server {item}"), "an inline server runs a command".to_owned())
        }
        _ => ("server", format!("uses the MCP server {item}"), String::new()),
    };
    let is_part_allowed = matches!(&first.privilege, Privilege::Tool { name, .. } if matches!(role.extent(name), Extent::Parts(parts) if !parts.is_empty()));
    let help = match is_part_allowed && agent.is_some() {
        true => "list only the parts that the role allows, and run `lineup-lint guard --install`".to_owned(),
        false => format!("narrow the {}, or have the role widened in a change of its own", document.kind),
    };
    let message = format!("{} {deed}, which its role forbids", title(document));
    let finding = Finding::new(&RULE, span.unwrap_or(&document.anchor), message)
        .label(label)
        .related(role.key_against(&first.privilege), "its role allows only this")
        .related(held_at, "which holds this")
        .help(help)
        .subjects(names.map(|name| format!("{kind} {name}")));
    Some(finding)
}
