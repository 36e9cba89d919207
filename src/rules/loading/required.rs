//! What `name` and `description` have in common.

use crate::rules::prelude::*;
use crate::syntax::yaml::double_quoted;

/// The finding for a field that is absent, empty or under a misspelled key.
pub fn missing(rule: &'static Rule, definition: &Definition, key: &str, help: &str) -> Finding {
    let message = format!("{} does not load: it has no `{key}`", code(&definition.id));
    let mut entries = definition.frontmatter.root.entries().iter();
    match (definition.field(key), entries.find(|entry| definition.fields().meant(&entry.key) == Some(key))) {
        (Some(empty), _) => match definition.frontmatter.misreads.iter().find(|misread| misread.key == key) {
            Some(lost) => {
                let span = definition.file.span(lost.range.clone());
                Finding::new(rule, &span, message)
                    .label("YAML does not read this as text")
                    .help("put it in quotes")
                    .fix(quoting(&span))
            }
            None => {
                Finding::new(rule, &definition.key_span(empty), message).label("it has no value").help(help.to_owned())
            }
        },
        (None, Some(misspelled)) => {
            let span = definition.key_span(misspelled);
            Finding::new(rule, &span, message)
                .label("Claude Code ignores this key")
                .help(did_you_mean(key))
                .fix(replacing(&span, key))
        }
        (None, None) => Finding::new(rule, &definition.anchor, message).help(help.to_owned()),
    }
}

fn quoting(span: &Span) -> Fix {
    Fix::meant("put the value in quotes", [Edit::new(span.range.clone(), double_quoted(span.text().trim_end()))])
}

/// The finding for a value that YAML reads as a number, a boolean or a collection.
pub fn not_text(rule: &'static Rule, definition: &Definition, key: &str) -> Option<Finding> {
    let entry = definition.field(key)?;
    let mut span = definition.value_span(entry);
    // What looks like a comment after it belongs to the text.
    let lost = definition.frontmatter.misreads.iter().find(|misread| misread.key == key);
    span.range.end = span.range.end.max(lost.map_or(0, |lost| lost.range.end));
    let is_on_key_line = !definition.file.slice(entry.range()).contains('\n');
    let fix = is_on_key_line.then(|| quoting(&span));
    let finding = Finding::new(rule, &span, format!("{} does not load: its {key} is not text", code(&definition.id)));
    Some(finding.label(format!("YAML reads this as {}", entry.node.kind())).help("put it in quotes").fix(fix))
}
