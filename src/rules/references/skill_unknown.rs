use crate::rules::prelude::*;

declare_rule! {
    id: "skill-unknown",
    group: References,
    severity: Note,
    checks: [Agent(check)],
}

fn check(agent: &Agent, context: &Context) -> Vec<Finding> {
    let definition = agent.definition;
    let is_misread = definition.field("skills").is_some_and(|field| definition.frontmatter.is_misread(field));
    let unknown =
        definition.skills.iter().filter(|entry| !is_misread && context.preloaded_skill(&entry.text).is_none());
    let findings = unknown.map(|entry| {
        let message = format!(
            "{} starts without the skill {}, unless it is installed elsewhere",
            code(agent.id()),
            code(&entry.text)
        );
        let help = near_miss(&entry.text, context.session.skills().map(|skill| skill.id.as_str()).take(CANDIDATES))
            .map_or("add the skill, or remove the name".into(), did_you_mean);
        Finding::new(&RULE, &entry.span, message).help(help).subject(&entry.text)
    });
    findings.collect()
}
