use foldhash::HashSet;

use super::edits;
use crate::host::{Cause, Mistake, ToolList, tool_name};
use crate::rules::prelude::*;
use crate::syntax::Entry;

declare_rule! {
    id: "restriction-ignored",
    group: Tools,
    severity: Error,
    checks: [Agent(check)],
}

fn check(agent: &Agent, _: &Context) -> Vec<Finding> {
    let definition = agent.definition;
    let ignored = definition.frontmatter.root.entries().iter().filter_map(|entry| {
        let field = CATALOG.agent_fields.meant(&entry.key)?;
        let surplus = Some(surplus(agent, entry, field)).filter(|surplus| !surplus.is_empty())?;
        let is_absent = definition.field(field).is_none();
        let holds = if field == "tools" && is_absent { "every tool".to_owned() } else { all_of(&surplus) };
        let message = format!("{} runs with {holds}: Claude Code ignores {}", code(agent.id()), code(&entry.key));
        let span = definition.key_span(entry);
        let help = if is_absent { did_you_mean(field) } else { format!("move these names to `{field}`") };
        let finding = Finding::new(&RULE, &span, message).label("this is not a field of an agent").help(help);
        // Beside a real `tools`, the author may mean tools to approve in advance, as in a skill.
        Some(
            finding
                .subject(&entry.key)
                .fix(if is_absent { edits::field_renaming(definition, entry, field) } else { None })
                .softened_if(field == "tools" && !is_absent),
        )
    });
    ignored.collect()
}

/// The tools that the agent would not hold if `entry` were the `field` that it was meant to be.
fn surplus<'a>(agent: &Agent<'a>, entry: &Entry, field: &str) -> Vec<&'a str> {
    if !CATALOG.agent_fields.restricts(field) {
        return Vec::new();
    }
    let list = ToolList::read(&agent.definition.file, entry);
    let meant = |name| {
        if CATALOG.tool(name).is_some() {
            tool_name::canonical(name)
        } else {
            Mistake::of(name).meant().unwrap_or(name)
        }
    };
    let named: HashSet<_> = list.entries.iter().map(|entry| meant(entry.name())).collect();
    let held = agent.tools.granted.iter().filter(|(name, grant)| match field {
        "tools" => {
            !named.contains(**name)
                && !named.contains("*")
                && grant.cause != Cause::Memory
                && grant.capability != Capability::None
        }
        _ => named.contains(**name),
    });
    held.map(|(name, _)| *name).collect()
}
