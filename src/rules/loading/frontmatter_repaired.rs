use crate::host::frontmatter::{Reading, Repair};
use crate::rules::prelude::*;
use crate::syntax::yaml::double_quoted;

pub fn check(agent: &Agent, _: &Context) -> Option<Finding> {
    let (definition, file) = (agent.definition, &agent.definition.file);
    let repair = harmless_repair(definition).filter(|repair| repair.fragile.is_none())?;
    let line = file.line_around(repair.error.offset);
    let mut changes = repair.quoted.iter().chain(&repair.tabs);
    let range = changes.clone().find(|change| line.contains(&change.start)).or(changes.next())?;
    let message =
        format!("{} loads only because Claude Code repairs its YAML, which other tools reject", code(agent.id()));
    let finding =
        Finding::new(Rule::FrontmatterRepaired, &file.span(range.clone()), message).label(&repair.error.message);
    Some(finding.help("put the value in quotes, and indent with spaces").fix(fix(definition, repair)))
}

/// A repair that misreads a value is reported as that, and writing it down would make the misreading permanent.
pub fn harmless_repair(definition: &Definition) -> Option<&Repair> {
    let Reading::Repaired(repair) = &definition.frontmatter.reading else { return None };
    let mut structured =
        CATALOG.fields.iter().filter(|(_, field)| !field.prose).filter_map(|(key, _)| definition.field(key));
    let quotes_a_list = structured.any(|entry| {
        repair.quoted.contains(&entry.node.range) && definition.value_span(entry).text().starts_with(['[', '{'])
    });
    (definition.frontmatter.misreads.is_empty() && definition.frontmatter.cut.is_none() && !quotes_a_list)
        .then_some(repair)
}

/// Writes down what the repair does.
pub fn fix(definition: &Definition, repair: &Repair) -> Fix {
    let quotes =
        repair.quoted.iter().map(|value| Edit::new(value.clone(), double_quoted(definition.file.slice(value.clone()))));
    let spaces = repair.tabs.iter().map(|tabs| Edit::new(tabs.clone(), "  ".repeat(tabs.len())));
    Fix::safe("make the frontmatter valid YAML", quotes.chain(spaces))
}
