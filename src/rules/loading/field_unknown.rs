use crate::rules::prelude::*;

declare_rule! {
    id: "field-unknown",
    group: Loading,
    severity: Note,
    checks: [Fields(check)],
    superseded_by: [SamePlace(crate::rules::skills::skill_agent_ignored::RULE)],
}

fn check(document: &Document, _: &Context) -> Vec<Finding> {
    let is_known = |key: &String| {
        document.fields().recognises(key)
            || (document.scope() == Scope::Flag && key == "prompt")
            || (document.is_from_plugin() && CATALOG.loading.default_description.contains(key))
    };
    let unknown = document
        .frontmatter
        .root
        .entries()
        .iter()
        .filter(|entry| !is_known(&entry.key) && !document.frontmatter.is_misread(entry));
    let findings = unknown.map(|entry| {
        let message = format!(
            "Claude Code ignores {}, which is not a field of {}",
            code(&entry.key),
            with_article(document.kind)
        );
        Finding::new(&RULE, &document.key_span(entry), message).subject(&entry.key)
    });
    findings.collect()
}
