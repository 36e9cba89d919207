use super::required;
use crate::host::Skip;
use crate::rules::prelude::*;

declare_rule! {
    id: "name-invalid",
    group: Loading,
    severity: Error,
    checks: [Definition(check)],
}

fn check(definition: &Definition) -> Option<Finding> {
    definition.skips.iter().find_map(|skip| {
        let help = match skip {
            Skip::NameNotText => return required::not_text(&RULE, definition, "name"),
            Skip::NameTooLong => format!("use at most {} characters", CATALOG.loading.name_characters),
            Skip::NameStartsWithDash => "start it with a letter".to_owned(),
            Skip::NameHoldsColon => {
                "use `-` instead; colons are for plugins, whose prefix Claude Code adds itself".to_owned()
            }
            _ => return None,
        };
        let message = format!("{} does not load: {}", code(&definition.id), skip.what());
        Some(Finding::new(&RULE, &definition.anchor, message).help(help))
    })
}
