//! Claude Code's repair of invalid YAML, where it does no harm.

use crate::host::frontmatter::{Reading, Repair};
use crate::rules::prelude::*;
use crate::syntax::yaml::double_quoted;

/// A repair that misreads a value is reported as that, and writing it down would make the misreading permanent.
pub fn harmless(document: &Document) -> Option<&Repair> {
    let Reading::Repaired(repair) = &document.frontmatter.reading else { return None };
    let mut structured =
        document.fields().iter().filter(|(_, field)| !field.prose).filter_map(|(key, _)| document.field(key));
    let quotes_a_list = structured.any(|entry| {
        repair.quoted.contains(&entry.node.range) && document.value_span(entry).text().starts_with(['[', '{'])
    });
    (document.frontmatter.misreads.is_empty() && document.frontmatter.cut.is_none() && !quotes_a_list).then_some(repair)
}

/// Writes down what the repair does.
pub fn fix(document: &Document, repair: &Repair) -> Fix {
    let quotes =
        repair.quoted.iter().map(|value| Edit::new(value.clone(), double_quoted(document.file.slice(value.clone()))));
    let spaces = repair.tabs.iter().map(|tabs| Edit::new(tabs.clone(), "  ".repeat(tabs.len())));
    Fix::new(Promise::UnchangedAndValid, "make the frontmatter valid YAML", quotes.chain(spaces))
}
