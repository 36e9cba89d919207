use crate::rules::prelude::*;

declare_rule! {
    id: "memory-disabled",
    group: Memory,
    severity: Warning,
    checks: [Agent(check)],
}

fn check(agent: &Agent, context: &Context) -> Option<Finding> {
    if agent.memory.is_some() {
        return None;
    }
    let memory = agent.definition.memory.as_ref()?;
    let finding =
        Finding::new(&RULE, &memory.span, format!("{} has no memory here: it is switched off", code(agent.id())));
    let finding =
        finding.related(&context.session.settings.memory_switched_off(), "this switches it off for every agent");
    Some(finding.help("switch it on, or remove `memory`"))
}
