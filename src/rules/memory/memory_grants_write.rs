use crate::host::Cause;
use crate::rules::prelude::*;

declare_rule! {
    id: "memory-grants-write",
    group: Memory,
    severity: Warning,
    checks: [Agent(check)],
}

fn check(agent: &Agent, _: &Context) -> Option<Finding> {
    let (Some(memory), None) = (agent.memory, agent.guard) else { return None };
    let added = agent
        .tools
        .granted
        .iter()
        .filter(|(_, grant)| grant.cause == Cause::Memory && grant.capability == Capability::Write);
    let added: Vec<_> = added.map(|(name, _)| *name).rev().collect();
    (!added.is_empty()).then(|| {
        let tools = all_of(&added);
        Finding::new(&RULE, &memory.span, format!("{} gains {tools} through `memory`", code(agent.id())))
            .label(format!("this adds {tools}, for any file"))
            .related(agent.definition.tools.as_ref().map(|list| &list.value), "not asked for here")
            .help(format!("confine it with `lineup-lint guard --install`, remove `memory`, or list {tools}"))
            .remedy("lineup-lint guard --install")
            .subjects(added)
    })
}
