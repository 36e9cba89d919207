use crate::host::DEFAULT_MODE;
use crate::rules::prelude::*;

declare_rule! {
    id: "field-invalid",
    group: Loading,
    severity: Error,
    checks: [Fields(check)],
}

/// A bad value in one of these has a rule of its own.
const JUDGED_ELSEWHERE: [&str; 6] = ["name", "description", "disallowedTools", "memory", "hooks", "color"];

fn check(document: &Document, _: &Context) -> Vec<Finding> {
    let invalid = document.fields().iter().filter_map(|(key, field)| {
        let entry =
            document.field(key).filter(|entry| !entry.node.is_null() && !field.shape.accepts_loosely(&entry.node))?;
        if JUDGED_ELSEWHERE.contains(&key.as_str()) || !document.heeds(key) || document.frontmatter.is_misread(entry) {
            return None;
        }
        let consequence =
            if key == "tools" { "gets no tools from its list".to_owned() } else { format!("runs without its `{key}`") };
        // A list that is read as text may hold a server's credentials.
        let written = entry.node.scalar().filter(|written| !written.contains(':'));
        let span = if written.is_some() { document.value_span(entry) } else { document.key_span(entry) };
        let choices = field.shape.choices().iter().map(String::as_str);
        let meant = written.as_ref().and_then(|written| near_miss(written, choices));
        // A mode that asks less is not for a fix to turn on.
        let modes = &CATALOG.permission_modes;
        let fixable = meant.filter(|meant| modes.rank(meant) <= modes.rank(DEFAULT_MODE));
        let what = written.as_deref().map_or(entry.node.kind().to_string(), code);
        let finding =
            Finding::new(&RULE, &span, format!("{} {consequence}: {what} is not a valid value", title(document)));
        let help = meant.map_or_else(|| format!("`{key}` must be {}", field.shape.what()), did_you_mean);
        // `isolation: none` is ignored, which is what it asks for.
        let is_as_meant = key != "tools" && written.is_some_and(|written| means_nothing(&written));
        let finding = finding.help(help).subject(key).fix(fixable.map(|meant| replacing(&span, meant)));
        Some(finding.softened_if(loses_little(document)).noted_if(is_as_meant))
    });
    invalid.collect()
}
