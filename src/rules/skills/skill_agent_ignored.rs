use crate::rules::prelude::*;
use crate::rules::references::agent_names;

declare_rule! {
    id: "skill-agent-ignored",
    group: Skills,
    severity: Warning,
    checks: [Skill(check)],
}

fn check(skill: &Skill, context: &Context) -> Option<Finding> {
    match (&skill.fork, skill.text("agent")) {
        (Some(_), Some(agent)) if !agent_names::may_exist(context, agent.value) => {
            let fallback = &CATALOG.skills.default_agent;
            let message = format!(
                "{} runs as `{fallback}`, with every tool: no agent is called {}",
                title(skill),
                code(agent.value)
            );
            let span = agent.span.narrow(agent.value);
            let fix = agent_names::meant(context, agent.value).map(|meant| replacing(&span, meant));
            Some(
                Finding::new(&RULE, &span, message)
                    .help(agent_names::help(context, agent.value))
                    .subject(agent.value)
                    .fix(fix),
            )
        }
        (Some(_), _) => None,
        (None, _) => without_fork(skill, context),
    }
}

fn without_fork(skill: &Skill, context: &Context) -> Option<Finding> {
    let message = format!("{} runs in its caller's session, with all of its tools", title(skill));
    let help = "write `context: fork`";
    if let Some(written) = skill.text("context").filter(|written| near_miss(written.value, ["fork"]).is_some()) {
        return Some(
            Finding::new(&RULE, &written.span, message)
                .label("only exactly `fork` forks")
                .help(help)
                .fix(replacing(&written.span, "fork")),
        );
    }
    let is_free = skill.field("context").is_none();
    if let Some(entry) = skill.field("fork").filter(|entry| entry.node.is_truthy()) {
        let span = skill.file.span(entry.range());
        let finding = Finding::new(&RULE, &span, message).label("this is not a field").help(help);
        return Some(finding.fix(is_free.then(|| replacing(&span, "context: fork"))));
    }
    let (entry, agent) = (skill.field("agent")?, skill.text("agent").filter(|agent| !agent.value.is_empty())?);
    let start = entry.key_range.start;
    let insertion = Edit::new(start..start, format!("context: fork{}", skill.file.line_end()));
    let fix = (is_free && context.session.winner(agent.value).is_some())
        .then(|| Fix::meant("add `context: fork`", [insertion]));
    let finding =
        Finding::new(&RULE, &skill.file.span(entry.range()), message).label("this counts only with `context: fork`");
    Some(finding.help("add `context: fork`, or remove `agent`").fix(fix))
}
