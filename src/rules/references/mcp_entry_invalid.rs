use super::servers;
use crate::host::{Mistake, ToolEntry, mcp};
use crate::rules::prelude::*;
use crate::rules::tools::entries;

declare_rule! {
    id: "mcp-entry-invalid",
    group: References,
    severity: Warning,
    checks: [Agent(check)],
    superseded_by: [SamePlace(crate::rules::tools::tools_resolve_to_nothing::RULE)],
}

fn check(agent: &Agent, context: &Context) -> Vec<Finding> {
    let id = code(agent.id());
    let matches_nothing = |entry: &ToolEntry| {
        Finding::new(&RULE, &entry.span, format!("{} in {id} matches no MCP tool", code(&entry.text)))
            .subject(&entry.text)
    };
    let denied = entries::denied(agent).into_iter().flat_map(|list| entries::unknown_in(list, context));
    let malformed =
        entries::unknown(agent).chain(denied).filter(|(_, mistake)| *mistake == Mistake::Mcp).map(|(entry, _)| {
            matches_nothing(entry).help(match entry.text.as_str() {
                mcp::EVERY_TOOL => "`mcp__*` works only in `disallowedTools`: name each server",
                _ => "write `mcp__server`, `mcp__server__*` or `mcp__server__tool`, with double underscores",
            })
        });
    let misspelled = servers::unmatched(agent, context).into_iter().filter_map(|unmatched| {
        let meant =
            unmatched.entry.text.replacen(&format!("__{}", unmatched.server), &format!("__{}", unmatched.meant?), 1);
        Some(
            matches_nothing(unmatched.entry)
                .label("case matters, and a plugin's servers carry its name")
                .help(did_you_mean(&meant)),
        )
    });
    let consequence = format!("{id} runs without an entry of its `mcpServers`");
    let definitions = agent.definition.server_problems.iter().map(|problem| from_problem(&RULE, problem, &consequence));
    malformed.chain(misspelled).chain(definitions).collect()
}
