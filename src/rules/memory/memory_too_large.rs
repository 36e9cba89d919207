use crate::rules::prelude::*;

declare_rule! {
    id: "memory-too-large",
    group: Memory,
    severity: Warning,
    checks: [Agent(check)],
}

fn check(agent: &Agent, context: &Context) -> Option<Finding> {
    let memory = agent.memory?;
    let index = context.memory.of(agent.definition)?.index.as_ref()?;
    let limits = &CATALOG.memory;
    let first_lost = index.line_range(limits.index_lines + 1).start.min(limits.index_bytes);
    (first_lost < index.text.trim_end().len()).then(|| {
        let line = index.position(first_lost).line;
        let message = format!("{} does not see its {} from line {line} on", code(agent.id()), limits.index);
        let finding = Finding::new(&RULE, &memory.span, message)
            .related([&index.span(first_lost..first_lost)], "the rest is cut");
        finding.help(format!(
            "keep it under {} lines and {} KB, with details in files that it points to",
            limits.index_lines,
            limits.index_bytes >> 10
        ))
    })
}
