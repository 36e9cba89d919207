use crate::host::layout;
use crate::rules::prelude::*;

declare_rule! {
    id: "memory-local-tracked",
    group: Memory,
    severity: Warning,
    checks: [Agent(check)],
}

fn check(agent: &Agent, context: &Context) -> Option<Finding> {
    let memory = agent.definition.memory.as_ref()?;
    context.memory.of(agent.definition).filter(|folder| folder.is_exposed_to_git).map(|folder| {
        let message = format!(
            "the local memory of {} is meant to stay on one machine, but git does not ignore it",
            code(agent.id())
        );
        let finding = Finding::new(&RULE, &memory.span, message).related([&Span::whole(&folder.path)], "its notes");
        finding.help(format!(
            "add `.claude/{}/` to .gitignore, and `git rm -r --cached` what is committed",
            layout::LOCAL_MEMORY
        ))
    })
}
