use crate::rules::prelude::*;

pub fn check(agent: &Agent, _: &Context) -> Vec<Finding> {
    let definition = agent.definition;
    let is_known = |key: &String| {
        CATALOG.fields.contains_key(key)
            || (definition.scope() == Scope::Flag && key == "prompt")
            || (definition.is_from_plugin() && CATALOG.loading.default_description.contains(key))
            || CATALOG.meant_field(key).is_some()
    };
    let unknown = definition
        .frontmatter
        .root
        .entries()
        .iter()
        .filter(|entry| !is_known(&entry.key) && !definition.frontmatter.is_misread(entry));
    let findings = unknown.map(|entry| {
        let message = format!("Claude Code ignores {}, which is not a field of an agent", code(&entry.key));
        Finding::new(Rule::FieldUnknown, &definition.key_span(entry), message).subject(&entry.key)
    });
    findings.collect()
}
