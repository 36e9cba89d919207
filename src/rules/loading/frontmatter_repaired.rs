use super::repairs;
use crate::rules::prelude::*;

declare_rule! {
    id: "frontmatter-repaired",
    group: Loading,
    severity: Note,
    checks: [Fields(check)],
    superseded_by: [SameFile(super::frontmatter_fragile::RULE)],
}

fn check(document: &Document, _: &Context) -> Option<Finding> {
    let file = &document.file;
    let repair = repairs::harmless(document)?;
    let line = file.line_around(repair.error.offset);
    let mut changes = repair.quoted.iter().chain(&repair.tabs);
    let range = changes.clone().find(|change| line.contains(&change.start)).or(changes.next())?;
    let message =
        format!("{} loads only because Claude Code repairs its YAML, which other tools reject", title(document));
    let finding = Finding::new(&RULE, &file.span(range.clone()), message).label(repair.error.message.clone());
    Some(finding.help("put the value in quotes, and indent with spaces").fix(repairs::fix(document, repair)))
}
