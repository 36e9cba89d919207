use crate::host::{layout, memory};
use crate::rules::prelude::*;

declare_rule! {
    id: "memory-path-wrong",
    group: Memory,
    severity: Warning,
    checks: [Agent(check)],
}

/// The prompt names a folder after the agent, and the agent's real folder is never named.
fn check(agent: &Agent, context: &Context) -> Option<Finding> {
    agent.memory?;
    let real = agent.memory_folders(&context.session.place).into_iter().next()?;
    let (prompt, root) = (agent.definition.prompt(), paths::name(real.parent()?));
    if prompt.text().contains(&format!("{root}/{}", paths::name(&real))) {
        return None;
    }
    let names = [memory::folder_name(agent.id()), memory::folder_name(agent.id().rsplit(':').next()?)];
    let mut guesses = [layout::MEMORY, layout::LOCAL_MEMORY]
        .into_iter()
        .flat_map(|root| names.iter().map(move |name| format!("{root}/{name}/")));
    let written = guesses.find(|guess| prompt.text().contains(guess))?;
    let message = format!("{} is told to keep notes in a folder that is never loaded for it", title(agent.definition));
    let help = format!(
        "its notes are in {}; Claude Code tells it so, and the prompt needs no path",
        code(&context.session.place.write(&real))
    );
    Some(Finding::new(&RULE, &prompt.narrow(&written), message).help(help))
}
