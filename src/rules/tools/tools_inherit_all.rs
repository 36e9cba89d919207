use crate::rules::prelude::*;
use crate::syntax::prose;

declare_rule! {
    id: "tools-inherit-all",
    group: Tools,
    severity: Warning,
    checks: [Context(check_project), Agent(check)],
    superseded_by: [
        SameFile(super::read_only_can_write::RULE),
        SameFile(super::restriction_ignored::RULE),
        SameFile(crate::rules::scopes::plugin_stray_agent::RULE),
    ],
}

/// A list would take something from an agent that only reviews or advises. One warning is enough for all those of a
/// project, and it takes the place of that agent's note.
fn check_project(context: &Context) -> Option<Finding> {
    let advisers = context.definitions().filter(|definition| definition.is_read_whole() && only_advises(definition));
    let mut findings = advisers.filter_map(|definition| check(&context.session.resolve(definition), context));
    let (first, others) = (findings.next()?, Vec::from_iter(findings.take(3).map(|other| other.span)));
    Some(Finding { severity: RULE.severity, ..first }.related(&others, "so does this one, which also only advises"))
}

fn only_advises(definition: &Definition) -> bool {
    let description = || definition.text("description").map_or("", |description| description.value);
    definition.tools.as_ref().is_none_or(|list| list.wildcard().is_some())
        && prose::only_advises(definition.id.rsplit(':').next().unwrap_or_default(), description())
        && !prose::asks_for_a_file(definition.prompt().text())
}

fn check(agent: &Agent, _: &Context) -> Option<Finding> {
    let definition = agent.definition;
    if definition.denied.as_ref().is_some_and(|list| !list.entries.is_empty()) {
        return None;
    }
    let span = agent.tools.inherited_at?;
    let label = if definition.tools.is_some() { "`*` stands for every tool" } else { "it has no `tools` list" };
    let message = format!("{} inherits every tool of the session, MCP tools included", code(agent.id()));
    let finding = Finding::new(&RULE, span, message).label(label).noted_if(true);
    Some(
        finding
            .help("list what it needs; `lineup-lint suggest` proposes a list, and `--write` adds it")
            .remedy("lineup-lint suggest --write"),
    )
}
