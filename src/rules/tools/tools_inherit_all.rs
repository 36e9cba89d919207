use crate::rules::prelude::*;
use crate::syntax::prose;

declare_rule! {
    id: "tools-inherit-all",
    group: Tools,
    severity: Warning,
    checks: [Agent(check)],
    superseded_by: [
        SameFile(super::read_only_can_write::RULE),
        SameFile(super::restriction_ignored::RULE),
        SameFile(crate::rules::scopes::plugin_stray_agent::RULE),
    ],
}

fn check(agent: &Agent, _: &Context) -> Option<Finding> {
    let definition = agent.definition;
    let span =
        agent.tools.inherited_at.filter(|_| definition.denied.as_ref().is_none_or(|list| list.entries.is_empty()))?;

    let label = if definition.tools.is_some() { "`*` stands for every tool" } else { "it has no `tools` list" };
    let message = format!("{} inherits every tool of the session, MCP tools included", code(agent.id()));
    let description = definition.text("description").map_or("", |description| description.value);
    let loses_something = prose::only_advises(agent.id().rsplit(':').next()?, description)
        && !prose::asks_for_a_file(definition.prompt().text());
    let finding = Finding::new(&RULE, span, message).label(label).noted_if(!loses_something);
    Some(
        finding
            .help("list what it needs; `lineup-lint suggest` proposes a list, and `--write` adds it")
            .remedy("lineup-lint suggest --write"),
    )
}
