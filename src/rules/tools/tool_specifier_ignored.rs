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
    let findings = by_tool.into_iter().filter_map(|(tool, spans)| {
        let (first, others) = spans.split_first()?;
        let finding =
            Finding::new(&RULE, first, format!("{} holds all of {tool}, not the part that it lists", code(agent.id())));
        let finding = finding.label("what is in parentheses restricts nothing").related(others.iter().copied(), "");
        Some(finding.help("narrow it with `permissions.deny` in settings, or with a PreToolUse hook").subject(tool))
    });
    findings.collect()
}
