use crate::rules::prelude::*;

declare_rule! {
    id: "skill-not-preloadable",
    group: References,
    severity: Warning,
    checks: [Agent(check)],
}

fn check(agent: &Agent, context: &Context) -> Vec<Finding> {
    let hidden = agent.definition.skills.iter().filter_map(|entry| {
        let cause = context.preloaded_skill(&entry.text)?.person_only.as_ref()?;
        let message = format!(
            "{} starts without the skill {}, which only people may invoke",
            code(agent.id()),
            code(&entry.text)
        );
        let finding = Finding::new(&RULE, &entry.span, message).related([cause], "this also stops preloading");
        Some(
            finding
                .help("remove `disable-model-invocation` from the skill, or the skill from this list")
                .subject(&entry.text),
        )
    });
    hidden.collect()
}
