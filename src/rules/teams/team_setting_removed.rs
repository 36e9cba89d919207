use crate::rules::prelude::*;

declare_rule! {
    id: "team-setting-removed",
    group: Teams,
    severity: Warning,
    checks: [Context(check)],
}

fn check(context: &Context) -> Vec<Finding> {
    let removed = CATALOG.teams.removed_settings.iter();
    let findings = removed.flat_map(|(key, version)| {
        context.settings_files.iter().filter_map(|file| file.get(key)).map(move |setting| {
            Finding::new(&RULE, &setting.key_span(), format!("`{key}` has done nothing since Claude Code {version}"))
                .help("remove it; a teammate takes the `model` of its definition")
                .subject(key)
        })
    });
    findings.collect()
}
