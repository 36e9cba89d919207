use crate::rules::prelude::*;
use crate::rules::tools::restriction_ignored;

pub fn check(agent: &Agent, _: &Context) -> Vec<Finding> {
    let definition = agent.definition;
    let misspelled = definition.frontmatter.root.entries().iter().filter_map(|entry| {
        let field = CATALOG.meant_field(&entry.key)?;
        let is_absent = definition.field(field).is_none();
        let is_reported =
            (field == "description" && is_absent) || !restriction_ignored::surplus(agent, entry, field).is_empty();
        if is_reported {
            return None;
        }
        let span = definition.key_span(entry);
        let finding = Finding::new(
            Rule::FieldMisspelled,
            &span,
            format!("Claude Code ignores {} in {}", code(&entry.key), code(agent.id())),
        );
        let help = if is_absent {
            did_you_mean(field)
        } else {
            format!("only `{field}` counts, which is there too: remove this key")
        };
        Some(finding.help(help).subject(&entry.key).fix(is_absent.then(|| replacing(&span, field))))
    });
    misspelled.collect()
}
