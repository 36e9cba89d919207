use crate::rules::prelude::*;
use crate::rules::tools::edits::field_renaming;

declare_rule! {
    id: "field-misspelled",
    group: Loading,
    severity: Warning,
    checks: [Fields(check)],
    superseded_by: [
        SamePlace(crate::rules::tools::restriction_ignored::RULE),
        SamePlace(super::description_missing::RULE),
    ],
}

fn check(document: &Document, _: &Context) -> Vec<Finding> {
    let misspelled = document.frontmatter.root.entries().iter().filter_map(|entry| {
        let field = document.fields().meant(&entry.key)?;
        let is_absent = document.field(field).is_none();

        let span = document.key_span(entry);
        let finding =
            Finding::new(&RULE, &span, format!("Claude Code ignores {} in {}", code(&entry.key), title(document)));
        // In a skill, that would pre-approve the tools which the author meant to limit it to.
        if document.kind != DocumentKind::Agent && entry.key == "tools" {
            let help = "a skill has its caller's tools: use `disallowed-tools`, or fork it to an agent with a list";
            return Some(finding.help(help).subject(&entry.key));
        }
        // A skill forks to one agent, so a list of `agents` is the author's own key.
        if entry.node.is_list() && field == "agent" {
            return Some(finding.help(did_you_mean(field)).subject(&entry.key).noted_if(true));
        }
        let help = if is_absent {
            did_you_mean(field)
        } else {
            format!("only `{field}` counts, which is there too: remove this key")
        };
        let fix = if is_absent { field_renaming(document, entry, field) } else { None };
        Some(finding.help(help).subject(&entry.key).fix(fix))
    });
    misspelled.collect()
}
