use foldhash::HashMap;

use crate::rules::prelude::*;

declare_rule! {
    id: "duplicate-key",
    group: Loading,
    severity: Warning,
    checks: [Fields(check)],
}

fn check(document: &Document, _: &Context) -> Vec<Finding> {
    let mut earlier = HashMap::default();
    let entries = document.frontmatter.root.entries().iter().filter(|entry| !document.frontmatter.is_misread(entry));
    let repeats = entries.filter_map(|entry| {
        let lost = earlier.insert(&entry.key, entry)?;
        let message = format!("{} has {} twice, and only the last counts", title(document), code(&entry.key));
        let finding = Finding::new(&RULE, &document.key_span(entry), message).label("this one wins");
        Some(finding.related([&document.key_span(lost)], "this one is dropped").help("keep one").subject(&entry.key))
    });
    repeats.collect()
}
