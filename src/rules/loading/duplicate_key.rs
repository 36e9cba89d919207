use std::collections::HashMap;

use crate::rules::prelude::*;

pub fn check(agent: &Agent, _: &Context) -> Vec<Finding> {
    let definition = agent.definition;
    let mut earlier = HashMap::new();
    let entries =
        definition.frontmatter.root.entries().iter().filter(|entry| !definition.frontmatter.is_misread(entry));
    let repeats = entries.filter_map(|entry| {
        let lost = earlier.insert(&entry.key, entry)?;
        let message = format!("{} has {} twice, and only the last counts", code(agent.id()), code(&entry.key));
        let finding = Finding::new(Rule::DuplicateKey, &definition.key_span(entry), message).label("this one wins");
        Some(finding.related([&definition.key_span(lost)], "this one is dropped").help("keep one").subject(&entry.key))
    });
    repeats.collect()
}
