use super::repairs;
use crate::rules::prelude::*;

declare_rule! {
    id: "frontmatter-fragile",
    group: Loading,
    severity: Warning,
    checks: [Fields(check)],
}

fn check(document: &Document, _: &Context) -> Option<Finding> {
    let repair = repairs::harmless(document)?;
    let span = document.file.span(repair.fragile.clone()?);
    let message = format!("{} loads only with LF line ends, so a Windows checkout can lose it", title(document));
    let finding = Finding::new(&RULE, &span, message).label("with CRLF, Claude Code gives up its repair at this value");
    Some(
        finding
            .help("make the frontmatter valid YAML by putting its values in quotes")
            .fix(repairs::fix(document, repair)),
    )
}
