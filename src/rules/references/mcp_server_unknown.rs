use super::servers;
use crate::rules::prelude::*;

pub fn check(agent: &Agent, context: &Context) -> Vec<Finding> {
    let known = &context.references.servers;
    let finding = |name: &str, span: &Span| {
        let message = format!("{} needs the MCP server {}, which no file here defines", code(agent.id()), code(name));
        let meant = near_miss(name, known.iter().map(|server| server.spelled.as_str()));
        let help = meant.map_or("define it in .mcp.json, unless each person sets it up".into(), did_you_mean);
        Finding::new(Rule::McpServerUnknown, span, message).help(help).subject(name)
    };
    let in_tools =
        |span: &Span| agent.definition.tools.as_ref().is_some_and(|list| list.value.range.contains(&span.range.start));
    let listed =
        servers::unmatched(agent, context).into_iter().filter(|own| own.meant.is_none() && in_tools(&own.entry.span));
    let named = agent.definition.servers.iter().filter(|own| own.definition.is_none());
    let named = named.filter(|own| {
        !known.iter().any(|server| server.name == own.name || server.spelled == own.name.replace(':', "_"))
    });
    listed
        .map(|own| finding(own.server, &own.entry.span))
        .chain(named.map(|own| finding(&own.name, &own.span)))
        .collect()
}
