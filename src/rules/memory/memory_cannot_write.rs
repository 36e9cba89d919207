use crate::rules::prelude::*;

declare_rule! {
    id: "memory-cannot-write",
    group: Memory,
    severity: Warning,
    checks: [Agent(check)],
}

fn check(agent: &Agent, _: &Context) -> Option<Finding> {
    let memory = agent.memory?;
    let writers = || {
        CATALOG
            .memory
            .tools
            .iter()
            .filter(|name| CATALOG.tool(name).is_some_and(|(_, tool)| tool.can == Capability::Write))
    };
    let denials =
        writers().map(|name| Some(agent.tools.removed.get(name.as_str())?.span)).collect::<Option<Vec<_>>>()?;
    let message = format!("{} has no tool to save its memory with: {} are denied", code(agent.id()), all_of(writers()));
    let finding = Finding::new(&RULE, &memory.span, message).related(denials, "a denial beats `memory`");
    Some(finding.help("remove `memory`, unless people write its notes for it"))
}
