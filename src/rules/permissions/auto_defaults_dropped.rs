use crate::host::SETTING_KEYS;
use crate::rules::prelude::*;

declare_rule! {
    id: "auto-defaults-dropped",
    group: Permissions,
    severity: Warning,
    checks: [Context(check)],
}

fn check(context: &Context) -> Vec<Finding> {
    let (mark, mut findings) = (SETTING_KEYS.auto_mode_defaults.as_str(), Vec::new());
    for file in &context.settings_files {
        for key in SETTING_KEYS.auto_mode_limits.iter().chain(&SETTING_KEYS.auto_mode_lists) {
            // The lists of all the files that may have one are joined.
            let lists = context.session_of(file).settings.each(key).filter(|list| !list.layer.is_in_project());
            let keeps_defaults = lists.flat_map(|list| list.items()).any(|item| item.value == mark);
            let list = file.get(key).filter(|list| !list.layer.is_in_project() && list.items().next().is_some());
            if keeps_defaults {
                continue;
            }
            let Some(list) = list else { continue };
            let message = format!("{} replaces all of auto mode's built-in entries", code(key));
            let edit = Edit::json_insertion(&list.json.file, &list.entry.node, &format!("\"{mark}\""));
            let finding = Finding::new(&RULE, &list.key_span(), message)
                .help(format!("add `\"{mark}\"` to keep them"))
                .fix(Fix::meant(format!("add `\"{mark}\"`"), [edit]));
            findings.push(finding.subject(*key).noted_if(!SETTING_KEYS.auto_mode_limits.contains(key)));
        }
    }
    findings
}
