use crate::rules::prelude::*;

declare_rule! {
    id: "permission-mode-ignored",
    group: Permissions,
    severity: Warning,
    checks: [Context(check_settings), Agent(check_agent)],
    superseded_by: [SamePlace(crate::rules::tools::permission_bypass::RULE)],
}

fn check_settings(context: &Context) -> Vec<Finding> {
    let mut findings = Vec::new();
    for file in &context.settings_files {
        let (settings, modes) = (&context.session_of(file).settings, &CATALOG.permission_modes);

        let Some(setting) = file.get("permissions.defaultMode") else { continue };
        let (written, disabled) = match setting.entry.node.text() {
            Some(name) if name == modes.bypass => (name, settings.bypass_disabled()),
            Some(name) if name == modes.auto => (name, settings.auto_disabled()),
            _ => continue,
        };
        let (label, help) = match &disabled {
            _ if file.layer.is_in_project() => (
                "project and local settings cannot turn this on",
                "remove it, and allow what is needed in `permissions.allow`",
            ),
            Some(_) => ("this mode is disabled", "remove it"),
            None => continue,
        };
        let message = format!("sessions start in the `{}` mode, not in `{written}`", settings.mode().name);
        findings.push(
            Finding::new(&RULE, &setting.value_span(), message)
                .label(label)
                .related(&disabled, "disabled here")
                .help(help),
        );
    }
    findings
}

fn check_agent(agent: &Agent, context: &Context) -> Option<Finding> {
    let written = agent.definition.permission_mode.as_ref()?;
    let parent = context.session.settings.mode();
    let is_main = context.session.main_agent().is_some_and(|main| main.id == agent.id());
    let mode = if is_main { parent } else { parent.for_subagent(agent.definition) };
    if mode.name == written.value {
        return None;
    }
    let (label, help) = match is_main {
        true => ("a main agent's mode does not apply", "set `permissions.defaultMode` in the settings instead"),
        false => (
            "the session's mode overrides this",
            "limit the agent with `tools`, or take `defaultMode` out of the settings",
        ),
    };
    let message = format!("{} runs in the `{}` mode, not in `{}`", code(agent.id()), mode.name, written.value);
    Some(
        Finding::new(&RULE, &written.span, message)
            .label(label)
            .related(&mode.span, "set here")
            .help(help)
            .subject(written.value),
    )
}
