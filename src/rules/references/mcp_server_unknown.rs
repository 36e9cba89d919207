use super::servers;
use crate::rules::prelude::*;

declare_rule! {
    id: "mcp-server-unknown",
    group: References,
    severity: Note,
    checks: [Agent(check)],
}

fn check(agent: &Agent, context: &Context) -> Vec<Finding> {
    let known = &context.servers;
    let finding = |name: &str, span: &Span| {
        let message = format!("{} needs the MCP server {}, which no file here defines", code(agent.id()), code(name));
        let meant = near_miss(name, known.iter().map(|server| server.spelled.as_str()));
        let help = meant.map_or("define it in .mcp.json, unless each person sets it up".into(), did_you_mean);
        Finding::new(&RULE, span, message).help(help).subject(name)
    };
    let in_tools =
        |span: &Span| agent.definition.tools.as_ref().is_some_and(|list| list.value.range.contains(&span.range.start));
    let listed = servers::unmatched(agent, context)
        .into_iter()
        .filter(|unmatched| unmatched.meant.is_none() && in_tools(&unmatched.entry.span));
    let named = agent.definition.servers.iter().filter(|named| named.definition.is_none());
    let named = named.filter(|named| {
        context.local_plugins.server(&named.name.replace(':', "_")).is_none()
            && !known.iter().any(|server| server.name == named.name || server.spelled == named.name.replace(':', "_"))
    });
    listed
        .map(|unmatched| finding(unmatched.server, &unmatched.entry.span))
        .chain(named.map(|named| finding(&named.name, &named.span)))
        .collect()
}
