use foldhash::HashSet;

use crate::host::{Fate, Mistake, ToolEntry, ToolList, ToolName, mcp};
use crate::rules::prelude::*;

/// The entries of `tools` that rules may report one by one: none, if the list is not the one that was written.
pub fn listed<'a>(agent: &'a Agent) -> &'a [(&'a ToolEntry, Fate<'a>)] {
    if is_misread(agent, "tools") { &[] } else { &agent.tools.fates }
}

/// The first entry of each unknown name in `tools`.
pub fn unknown<'a>(agent: &'a Agent) -> impl Iterator<Item = (&'a ToolEntry, Mistake)> {
    let mut seen = HashSet::default();
    let unknown =
        listed(agent).iter().filter(move |(entry, fate)| matches!(fate, Fate::Unknown) && seen.insert(entry.name()));
    unknown.map(|(entry, _)| (*entry, Mistake::of(entry.name())))
}

pub fn denied<'a>(agent: &'a Agent) -> Option<&'a ToolList> {
    if is_misread(agent, "disallowedTools") {
        return None;
    }
    agent.definition.denied.as_deref()
}

fn is_misread(agent: &Agent, key: &str) -> bool {
    agent.definition.frontmatter.misreads.iter().any(|misread| misread.key == key)
}

/// The entries of `disallowedTools` that name no tool.
pub fn unknown_in<'a>(list: &'a ToolList, context: &Context) -> impl Iterator<Item = (&'a ToolEntry, Mistake)> {
    let is_unknown = |name: &str| {
        name != mcp::EVERY_TOOL && matches!(ToolName::of(name, &context.session.extensions), ToolName::Unknown)
    };
    list.entries.iter().filter(move |entry| is_unknown(entry.name())).map(|entry| (entry, Mistake::of(entry.name())))
}
