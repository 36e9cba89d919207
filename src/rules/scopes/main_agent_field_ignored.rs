use crate::rules::prelude::*;

declare_rule! {
    id: "main-agent-field-ignored",
    group: Scopes,
    severity: Warning,
    checks: [Context(check)],
}

fn check(context: &Context) -> Option<Finding> {
    let agent = context.session.main_agent().filter(|agent| context.judges(agent))?;
    let isolation = agent.text("isolation")?;
    let setting = context.session.settings.get("agent").map(|setting| setting.value_span());
    let finding = Finding::new(
        &RULE,
        &isolation.span,
        format!("as the main session, {} works in the project itself, and not in a worktree", title(agent)),
    );
    Some(
        finding
            .label("this counts only for a subagent")
            .related(&setting, "this makes it the main session")
            .help("start Claude Code with `--worktree`, or launch the agent as a subagent"),
    )
}
