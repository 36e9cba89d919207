use super::entries;
use crate::host::Fate;
use crate::rules::prelude::*;

declare_rule! {
    id: "tool-unavailable",
    group: Tools,
    severity: Warning,
    checks: [Agent(check)],
    superseded_by: [SamePlace(super::tools_resolve_to_nothing::RULE)],
}

fn check(agent: &Agent, context: &Context) -> Vec<Finding> {
    let is_main = context.session.main_agent().is_some_and(|main| main.id == agent.id())
        || agent.definition.field("initialPrompt").is_some();
    let unavailable = entries::listed(agent).iter().filter_map(|(entry, fate)| {
        let (cause, related, help) = match fate {
            Fate::MainAgentOnly if !is_main => {
                ("subagents are never given it", None, "remove it, unless this agent is run with `claude --agent`")
            }
            Fate::ForegroundOnly => (
                "background agents are not given it",
                agent.definition.background.as_ref(),
                "remove it, or `background`",
            ),
            Fate::Denied(denial) if denial.in_settings => {
                ("settings deny it to every agent", Some(denial.span), "remove it, or the deny rule")
            }
            _ => return None,
        };
        let message = format!("{} does not get {}: {cause}", code(agent.id()), code(entry.name()));
        Some(
            Finding::new(&RULE, &entry.span, message)
                .related(related, "because of this")
                .help(help)
                .subject(entry.name()),
        )
    });
    unavailable.collect()
}
