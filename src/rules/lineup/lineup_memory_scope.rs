use crate::host::MemoryScope;
use crate::lineup::LINEUP;
use crate::rules::prelude::*;

declare_rule! {
    id: "lineup-memory-scope",
    group: Lineup,
    severity: Note,
    checks: [Agent(check)],
    superseded_by: [SameFile(crate::rules::memory::memory_invalid_scope::RULE)],
}

fn check(agent: &Agent, _: &Context) -> Option<Finding> {
    let definition = agent.definition;
    let role = definition.plugin_name().and_then(|_| LINEUP.role_of(definition))?;
    let (span, has) = match &definition.memory {
        Some(memory) if memory.value == MemoryScope::Project => return None,
        Some(memory) => (&memory.span, memory.value.name()),
        None => (&definition.anchor, "no"),
    };
    let finding = Finding::new(
        &RULE,
        span,
        format!("Lineup's {} has {has} memory, where the pipeline expects project memory", role.name),
    );
    Some(finding.help("write `memory: project`; it also grants Write and Edit"))
}
