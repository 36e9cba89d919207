use crate::rules::prelude::*;

declare_rule! {
    id: "prompt-empty",
    group: Loading,
    severity: Warning,
    checks: [Agent(check)],
}

fn check(agent: &Agent, _: &Context) -> Option<Finding> {
    let definition = agent.definition;
    let is_empty = match definition.scope() {
        Scope::Flag => definition.field("prompt")?.node.text()?.trim().is_empty(),
        _ => definition.prompt().text().trim_start_matches('-').trim().is_empty(),
    };
    is_empty.then(|| {
        let finding =
            Finding::new(&RULE, &definition.anchor, format!("{} runs with no instructions", code(agent.id())));
        finding.help("write its prompt below the frontmatter; the description is only for the agent that launches it")
    })
}
