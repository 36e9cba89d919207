use super::Fact;

use crate::host::{Agent, Cause, Fate, Session, mcp};
use crate::rules::wording::Worded;
use crate::text::{masked, printable};

pub fn of_agent(agent: &Agent, session: &Session) -> Vec<Fact> {
    let definition = agent.definition;
    let mut reasons = Vec::new();
    let mut add = |heading, value: &str, why: &str, span| reasons.push(Fact::new(heading, value, why, span));
    if !agent.launches() {
        let why = if agent.blocked_by.is_some() { "a deny rule blocks it" } else { "its tools resolve to nothing" };
        add("Launch", "refused", why, agent.blocked_by.or(definition.tools.as_ref().map(|list| &list.value)));
    }
    add("Model", &agent.model.name, &agent.model.cause.what(), agent.model.span.as_ref());
    if let Some(memory) = &definition.memory {
        let why = if agent.memory.is_some() { "named in `memory`" } else { "memory is switched off" };
        add("Memory", agent.memory_name(), why, Some(&memory.span));
    }
    if let Some(mode) = &definition.permission_mode {
        add("Permissions", mode.value, "named in `permissionMode`", Some(&mode.span));
    }

    for group in &definition.hooks.groups {
        add("Hooks", &group.event.value, "named in `hooks`", Some(&group.event.span));
    }

    let mut granted: Vec<_> = agent.tools.with_inherited_mcp().collect();
    granted.sort_by_key(|(_, grant)| (grant.cause, grant.span.range.start));
    if granted.is_empty() {
        add("Tools", "none", "", definition.tools.as_ref().map(|list| &list.key));
    }

    for (name, grant) in granted {
        if let Some(rules) = agent.parts().get(name) {
            for rule in rules {
                add(
                    "Tools",
                    &masked(&format!("{name}({})", rule.specifier().unwrap_or_default())),
                    "listed; the guard refuses the rest",
                    Some(&rule.span),
                );
            }
            if rules.is_empty() {
                let why = if grant.cause == Cause::Memory {
                    "added by `memory`; the guard confines it to that folder"
                } else {
                    "the guard refuses it"
                };
                add("Tools", name, why, Some(grant.span));
            }
            continue;
        }
        let why = match grant.cause {
            Cause::Listed if grant.span.text().contains('(') => {
                "listed; without the guard, the parentheses restrict nothing"
            }
            Cause::Listed => "listed in `tools`",
            Cause::Inherited if name == mcp::EVERY_TOOL => "every MCP tool of the session, inherited",
            Cause::Inherited if definition.tools.is_some() => "inherited through `*`",
            Cause::Inherited => "inherited, since it has no `tools` list",
            Cause::Memory => "added by `memory`",
        };
        add("Tools", name, why, Some(grant.span));
    }
    for (name, denial) in &agent.tools.removed {
        add(
            "Not given",
            name,
            if denial.in_settings { "denied in settings" } else { "in `disallowedTools`" },
            Some(denial.span),
        );
    }
    for (entry, fate) in &agent.tools.fates {
        let why = match fate {
            Fate::Retired(_) => "retired",
            Fate::MainAgentOnly => "withheld from subagents",
            Fate::ForegroundOnly => "lost in the background",
            Fate::Unknown => "not a tool",
            Fate::Granted | Fate::Repeated | Fate::Denied(_) => continue,
        };
        add("Not given", &printable(&masked(&entry.text)), why, Some(&entry.span));
    }
    let is_winner = session.winner(agent.id()).is_some_and(|winner| std::ptr::eq(winner, definition));
    for (at, other) in
        session.definitions_of(agent.id()).enumerate().filter(|(_, other)| !std::ptr::eq(*other, definition))
    {
        let why = if other.scope() == definition.scope() {
            "its file is further away, or later in the alphabet"
        } else {
            "of lower priority"
        };
        match (is_winner, at) {
            (true, _) => add("Shadows", &other.scope().to_string(), why, Some(&other.anchor)),
            (false, 0) => add("Shadowed by", &other.scope().to_string(), "which runs instead", Some(&other.anchor)),
            (false, _) => {}
        }
    }
    reasons
}
