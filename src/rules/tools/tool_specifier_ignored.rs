use std::collections::BTreeMap;

use crate::host::{Fate, tool_name};
use crate::rules::prelude::*;

declare_rule! {
    id: "tool-specifier-ignored",
    group: Tools,
    severity: Warning,
    checks: [Agent(check)],
}

fn check(agent: &Agent, _: &Context) -> Vec<Finding> {
    let mut by_tool: BTreeMap<&str, Vec<&Span>> = BTreeMap::new();
    for (entry, fate) in &agent.tools.fates {
        if matches!(fate, Fate::Granted | Fate::Repeated)
            && entry.specifier().is_some()
            && !tool_name::launches_agents(entry.name())
        {
            by_tool.entry(entry.name()).or_default().push(&entry.span);
        }
    }
    by_tool.retain(|tool, _| agent.parts().get(tool).is_none());
    let findings = by_tool.into_iter().filter_map(|(tool, spans)| {
        let (first, others) = spans.split_first()?;
        let help = match agent.guard {
            Some(_) => "the list also has the whole tool: remove that entry, and the guard holds it to the rest",
            None if agent.definition.is_from_plugin() => "tell its users to run `lineup-lint guard --install`",
            None => "run `lineup-lint guard --install` to make the list true, or add deny rules",
        };
        let finding =
            Finding::new(&RULE, first, format!("{} holds all of {tool}, not the part that it lists", code(agent.id())));
        let finding = finding.label("what is in parentheses restricts nothing").related(others.iter().copied(), "");
        let finding = finding.help(help).subject(tool);
        Some(if agent.guard.is_none() { finding.remedy("lineup-lint guard --install") } else { finding })
    });
    findings.collect()
}
