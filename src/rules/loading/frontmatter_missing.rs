use super::mend::mend;
use crate::host::frontmatter::{Misplaced, Reading};
use crate::rules::prelude::*;

declare_rule! {
    id: "frontmatter-missing",
    group: Loading,
    severity: Error,
    checks: [Document(check)],
}

fn check(document: &Document, _: &Context) -> Option<Finding> {
    let Reading::Absent(Some(misplaced)) = &document.frontmatter.reading else { return None };
    let file = &document.file;
    let (range, cause, label, help) = match misplaced {
        Misplaced::Preceded { opening } => (
            opening.clone(),
            "something comes before its frontmatter",
            "this must be the very start of the file",
            "move what is above `---` below the frontmatter",
        ),
        Misplaced::Unclosed => (
            file.line_range(1),
            "its frontmatter is never closed",
            "no second `---` follows",
            "add a `---` line after the last field",
        ),
        Misplaced::Undelimited { first_line } => (
            first_line.clone(),
            "its fields are not frontmatter",
            "the file must open with a line of just `---`",
            "put the fields between two `---` lines",
        ),
        Misplaced::PromptOnly { line } if document.kind == DocumentKind::Agent && !document.is_from_plugin() => (
            line.clone(),
            "it has no frontmatter",
            "this reads like an agent's prompt",
            "add `name` and `description` between two `---` lines at the top",
        ),
        Misplaced::PromptOnly { .. } | Misplaced::CarriageReturns => return None,
    };
    let finding = Finding::new(&RULE, &file.span(range), format!("{}: {cause}", without_fields(document)));
    Some(
        finding
            .label(label)
            .help(help)
            .fix(mend(document))
            .softened_if(loses_little(document) || matches!(misplaced, Misplaced::PromptOnly { .. })),
    )
}
