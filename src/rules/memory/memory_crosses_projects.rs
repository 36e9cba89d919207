use crate::host::MemoryScope;
use crate::rules::prelude::*;

declare_rule! {
    id: "memory-crosses-projects",
    group: Memory,
    severity: Warning,
    checks: [Agent(check)],
}

fn check(agent: &Agent, _: &Context) -> Option<Finding> {
    let memory = agent
        .memory
        .filter(|memory| memory.value == MemoryScope::User && agent.definition.scope() == Scope::Project)?;
    let message =
        format!("what {} learns in this project reaches any agent of that name in any other", code(agent.id()));
    let finding = Finding::new(&RULE, &memory.span, message).label("this is one folder for all of a person's projects");
    Some(finding.help("use `project` to share its notes with the team, or `local` to keep them on one machine"))
}
