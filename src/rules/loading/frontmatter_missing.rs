use crate::host::frontmatter::{Misplaced, Reading};
use crate::rules::prelude::*;

pub fn check(definition: &Definition) -> Option<Finding> {
    let Reading::Absent(Some(misplaced)) = &definition.frontmatter.reading else { return None };
    let file = &definition.file;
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
        Misplaced::PromptOnly { line } if !definition.is_from_plugin() => (
            line.clone(),
            "it has no frontmatter",
            "this reads like an agent's prompt",
            "add `name` and `description` between two `---` lines at the top",
        ),
        Misplaced::PromptOnly { .. } | Misplaced::CarriageReturns => return None,
    };
    let finding =
        Finding::new(Rule::FrontmatterMissing, &file.span(range), format!("{}: {cause}", without_fields(definition)));
    Some(finding.label(label).help(help).softened_if(matches!(misplaced, Misplaced::PromptOnly { .. })))
}
