use crate::lineup::LINEUP;
use crate::rules::prelude::*;
use crate::syntax::markdown;

declare_rule! {
    id: "lineup-prompt-section",
    group: Lineup,
    severity: Note,
    checks: [Agent(check)],
}

fn check(agent: &Agent, _: &Context) -> Option<Finding> {
    let role = agent.definition.plugin_name().and_then(|_| LINEUP.role_of(agent.definition))?;
    let prompt = agent.definition.prompt();
    let is_section =
        |title: &str| role.sections.iter().any(|section| title.to_lowercase().contains(&section.to_lowercase()));
    (!markdown::headings(prompt.text()).iter().any(|heading| is_section(heading.title))).then(|| {
        Finding::new(
            &RULE,
            &agent.definition.anchor,
            format!("nothing tells Lineup's {} to try cheap tools first", role.name),
        )
        .help(format!("add a section headed {}", code(role.sections.first().map_or("", String::as_str))))
    })
}
