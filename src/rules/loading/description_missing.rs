use super::required;
use crate::host::Skip;
use crate::rules::prelude::*;

declare_rule! {
    id: "description-missing",
    group: Loading,
    severity: Error,
    checks: [Definition(check)],
}

const HELP: &str = "add a `description` that tells Claude when to use this agent";

fn check(definition: &Definition) -> Option<Finding> {
    let frontmatter = &definition.frontmatter;
    if !frontmatter.would_show("description") {
        return None;
    }
    if definition.skips.contains(&Skip::DescriptionNotText) {
        return required::not_text(&RULE, definition, "description");
    }
    let is_agent = ["name", "tools", "model"].iter().any(|key| definition.field(key).is_some());
    if definition.is_from_plugin() && is_agent && definition.own_description().is_none() {
        let message = format!(
            "Claude cannot tell when to use {}: it sees only {}",
            code(&definition.id),
            code(&definition.description())
        );
        return Some(
            Finding { message, ..required::missing(&RULE, definition, "description", HELP) }.softened_if(true),
        );
    }
    let is_missing = is_agent && definition.skips.contains(&Skip::DescriptionMissing);
    is_missing.then(|| required::missing(&RULE, definition, "description", HELP))
}
