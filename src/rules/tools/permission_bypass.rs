use crate::rules::prelude::*;

declare_rule! {
    id: "permission-bypass",
    group: Tools,
    severity: Warning,
    checks: [Agent(check)],
}

fn check(agent: &Agent, _: &Context) -> Option<Finding> {
    let mode = agent.definition.permission_mode.as_ref()?;
    (CATALOG.permission_modes.bypass == mode.value).then(|| {
        let message = format!("{} asks to run with no permission prompts at all", code(agent.id()));
        let finding =
            Finding::new(&RULE, &mode.span, message).label("a parent in the default mode does not honour this");
        finding.help("remove it, and allow the commands that it needs in `permissions.allow`")
    })
}
