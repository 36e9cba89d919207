use foldhash::HashSet;

use crate::host::{Fate, Offered};
use crate::rules::prelude::*;
use crate::syntax::orders::{self, Order};
use crate::syntax::prose;

declare_rule! {
    id: "prompt-needs-tool",
    group: Tools,
    severity: Note,
    checks: [Agent(check), Agent(check_orders)],
}

fn check(agent: &Agent, _: &Context) -> Vec<Finding> {
    if agent.tools.inherited_at.is_some() || !agent.launches() {
        return Vec::new();
    }
    let prompt = agent.definition.prompt();
    let mut seen = HashSet::default();
    let lacking = prose::requested_tools(prompt.text()).into_iter().filter_map(|(range, written)| {
        let (name, tool) = CATALOG.tool(written).filter(|(name, tool)| {
            tool.offered != Offered::Retired && !agent.tools.holds(name) && seen.insert(*name)
        })?;
        if agent.tools.fates.iter().any(|(entry, fate)| entry.name() == name && !matches!(fate, Fate::Denied(_))) {
            return None;
        }
        let span = prompt.part(range);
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

/// An agent with a shell can write a file too.
fn check_orders(agent: &Agent, _: &Context) -> Vec<Finding> {
    let held = agent.tools.capabilities();
    if agent.tools.inherited_at.is_some() || !agent.launches() || held.contains(&Capability::Shell) {
        return Vec::new();
    }
    let (prompt, mut seen) = (agent.definition.prompt(), HashSet::default());
    let is_beyond = |order: Order| order == Order::RunCommand || !held.contains(&Capability::Write);
    let findings = orders::orders(prompt.text())
        .into_iter()
        .filter(|(_, order)| is_beyond(*order) && seen.insert(*order))
        .map(|(range, order)| {
            let (deed, tool) = match order {
                Order::WriteFile => ("write a file", "Write"),
                Order::RunCommand => ("run a command", "Bash"),
            };
            Finding::new(
                &RULE,
                &prompt.part(range),
                format!("{} is told to {deed}, but does not hold {tool}", code(agent.id())),
            )
            .related(agent.definition.tools.as_ref().map(|list| &list.key), "its tools")
            .help(format!("add {tool} to `tools`, or reword the prompt"))
            .subject(tool)
        });
    findings.collect()
}
