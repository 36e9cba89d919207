use super::required;
use crate::host::Skip;
use crate::rules::prelude::*;

declare_rule! {
    id: "name-missing",
    group: Loading,
    severity: Error,
    checks: [Definition(check)],
}

fn check(definition: &Definition) -> Option<Finding> {
    if !definition.skips.contains(&Skip::NameMissing) || !definition.frontmatter.would_show("name") {
        return None;
    }
    // A page of documentation may have frontmatter of its own.
    let is_field = |key: &str| definition.fields().recognises(key);
    let is_meant_as_agent = definition.frontmatter.root.entries().iter().any(|entry| is_field(&entry.key));
    let help = format!("add {}; the file's name does not count", code(&format!("name: {}", definition.id)));
    is_meant_as_agent.then(|| required::missing(&RULE, definition, "name", &help))
}
