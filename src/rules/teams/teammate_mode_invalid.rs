use crate::rules::prelude::*;

declare_rule! {
    id: "teammate-mode-invalid",
    group: Teams,
    severity: Error,
    checks: [Context(check)],
}

fn check(context: &Context) -> Vec<Finding> {
    let modes = &CATALOG.teams.modes;
    let settings = context.settings_files.iter().filter_map(|file| file.get("teammateMode"));
    let findings =
        settings.filter(|setting| !modes.iter().any(|mode| setting.entry.node.text() == Some(mode))).map(|setting| {
            let written = setting.entry.node.scalar();
            let what = written.as_deref().map_or(setting.entry.node.kind().to_string(), code);
            let finding = Finding::new(
                &RULE,
                &setting.value_span(),
                format!("Claude Code ignores `teammateMode`: {what} is not a mode"),
            );
            finding.help(suggest_choice(&written.unwrap_or_default(), modes))
        });
    findings.collect()
}
