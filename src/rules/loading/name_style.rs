use crate::rules::prelude::*;

declare_rule! {
    id: "name-style",
    group: Loading,
    severity: Note,
    checks: [Agent(check)],
}

fn check(agent: &Agent, _: &Context) -> Option<Finding> {
    let name = agent.definition.field("name")?.node.text()?;
    let is_awkward =
        name.contains(|character: char| character.is_uppercase() || !(character.is_alphanumeric() || character == '-'));
    (is_awkward && !CATALOG.built_ins.contains_key(agent.id())).then(|| {
        let message = format!("{} must be typed exactly so, in mentions, rules and matchers", code(name));
        Finding::new(&RULE, &agent.definition.anchor, message).help("names are usually lower-case words joined by `-`")
    })
}
