use std::collections::HashSet;

use crate::host::{Fate, Offered};
use crate::rules::prelude::*;
use crate::syntax::prose;

declare_rule! {
    id: "prompt-needs-tool",
    group: Tools,
    severity: Note,
    checks: [Agent(check)],
}

fn check(agent: &Agent, _: &Context) -> Vec<Finding> {
    if agent.tools.inherited_at.is_some() || !agent.launches() {
        return Vec::new();
    }
    let prompt = agent.definition.prompt();
    let mut seen = HashSet::new();
    let lacking = prose::requested_tools(prompt.text()).into_iter().filter_map(|(range, written)| {
        let (name, tool) = CATALOG.tool(written).filter(|(name, tool)| {
            tool.offered != Offered::Retired && !agent.tools.holds(name) && seen.insert(*name)
        })?;
        if agent.tools.fates.iter().any(|(entry, fate)| entry.name() == name && !matches!(fate, Fate::Denied(_))) {
            return None;
        }
        let span = prompt.file.span(prompt.range.start + range.start..prompt.range.start + range.end);
        let finding =
            Finding::new(&RULE, &span, format!("{} is told to use {name}, which it does not hold", code(agent.id())));
        let help = if tool.offered == Offered::MainAgent {
            "subagents never get it, so reword the prompt"
        } else {
            "add it to `tools`, or reword the prompt"
        };
        Some(
            finding
                .related(agent.definition.tools.as_ref().map(|list| &list.key), "its tools")
                .help(help)
                .subject(name),
        )
    });
    lacking.collect()
}
