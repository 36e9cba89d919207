use foldhash::HashSet;

use super::{edits, entries};
use crate::host::Fate;
use crate::host::tool_name::canonical;
use crate::rules::prelude::*;

declare_rule! {
    id: "tool-retired",
    group: Tools,
    severity: Note,
    checks: [Agent(check)],
    superseded_by: [SamePlace(super::tools_resolve_to_nothing::RULE)],
}

fn check(agent: &Agent, _: &Context) -> Vec<Finding> {
    let Some(list) = &agent.definition.tools else { return Vec::new() };
    let mut seen = HashSet::default();
    let outdated = entries::listed(agent).iter().filter_map(|(entry, fate)| {
        let (name, present) = (entry.name(), canonical(entry.name()));
        let finding = match fate {
            Fate::Retired(tool) if seen.insert(name) => {
                // A list that has one tool for reading has not lost that intent.
                let still_reads =
                    tool.successor.as_deref().and_then(|name| CATALOG.tool(name)).is_some_and(|(_, successor)| {
                        successor.can == Capability::Read && agent.tools.capabilities().contains(&Capability::Read)
                    });
                let lacking = tool.successor.as_ref().filter(|successor| !still_reads && !agent.tools.holds(successor));
                let (help, fix) = match lacking {
                    // The entry is the only sign that the agent was meant to have such a tool.
                    Some(successor) if !agent.tools.removed.contains_key(successor.as_str()) => {
                        let edit = edits::renaming(entry, successor);
                        (
                            format!("write `{successor}`, which does its work now"),
                            edit.map(|edit| Fix::meant(format!("write `{successor}`"), [edit])),
                        )
                    }
                    _ => {
                        let removal = edits::removal(list, |_, other| other.name() == name);
                        ("remove it".to_owned(), removal.map(|edits| Fix::safe(format!("remove `{name}`"), edits)))
                    }
                };
                let message = format!("`{name}` is retired, and grants {} nothing", code(agent.id()));
                Finding::new(&RULE, &entry.span, message).help(help).fix(fix)
            }
            _ if present != name && seen.insert(name) => {
                let renames = list
                    .entries
                    .iter()
                    .filter(|other| other.name() == name)
                    .filter_map(|other| edits::renaming(other, present));
                Finding::new(
                    &RULE,
                    &entry.name_span(),
                    format!("`{name}` still works, but the tool is now called `{present}`"),
                )
                .help(format!("write `{present}`"))
                .fix(Fix::safe(format!("write `{present}`"), renames))
            }
            _ => return None,
        };
        Some(finding.subject(name))
    });
    outdated.collect()
}
