use crate::rules::prelude::*;

declare_rule! {
    id: "color-unknown",
    group: Loading,
    severity: Note,
    checks: [Agent(check)],
}

fn check(agent: &Agent, _: &Context) -> Option<Finding> {
    let shape = &CATALOG.agent_fields.get("color")?.shape;
    let entry = agent.definition.field("color").filter(|entry| !shape.accepts(&entry.node))?;
    let message = format!("{} is shown without its colour, which is not one of Claude Code's", code(agent.id()));
    let finding = Finding::new(&RULE, &agent.definition.value_span(entry), message);
    Some(finding.help(suggest_choice(entry.node.text().unwrap_or_default(), shape.choices())))
}
