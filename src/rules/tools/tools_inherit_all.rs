use crate::rules::prelude::*;
use crate::rules::scopes::plugin_stray_agent;

pub fn check(agent: &Agent, _: &Context) -> Option<Finding> {
    let definition = agent.definition;
    let span =
        agent.tools.inherited_at.filter(|_| definition.denied.as_ref().is_none_or(|list| list.entries.is_empty()))?;
    // A restriction under the wrong key has its own finding, and so has a file that is not meant as an agent.
    let restricts = |key: &str| {
        CATALOG.meant_field(key).and_then(|field| CATALOG.fields.get(field)).is_some_and(|field| field.restricts)
    };
    if definition.frontmatter.root.entries().iter().any(|entry| restricts(&entry.key))
        || plugin_stray_agent::is_stray(definition)
    {
        return None;
    }
    let label = if definition.tools.is_some() { "`*` stands for every tool" } else { "it has no `tools` list" };
    let message = format!("{} inherits every tool of the session, MCP tools included", code(agent.id()));
    let finding = Finding::new(Rule::ToolsInheritAll, span, message).label(label);
    Some(finding.help("list what it needs, such as `tools: Read, Grep, Glob`").yields_to(Rule::ReadOnlyCanWrite))
}
