use std::ops::Range;

use crate::finding::{Finding, Group};
use crate::host::Definition;
use crate::host::frontmatter::key_of;
use crate::source::Span;
use crate::syntax::Node;

const MARK: &str = "lineup-lint:";

/// One name in `# lineup-lint: ignore[name, …]` or `ignore-file[…]`.
pub struct Suppression {
    /// A rule or a group. Empty for a comment that has the mark but not the form.
    pub name: String,
    pub span: Span,
    covered: Range<usize>,
}

impl Suppression {
    pub fn find_all(definition: &Definition) -> Vec<Self> {
        let (file, frontmatter) = (&definition.file, &definition.frontmatter);
        if !file.slice(frontmatter.range.clone()).contains(MARK) {
            return Vec::new();
        }
        let mut suppressions = Vec::new();
        // Read upwards, so that the next field is known at each comment.
        let (mut field_end, mut next_field) = (frontmatter.prompt_start, 0..0);
        for (start, line) in file.lines(frontmatter.range.clone()).collect::<Vec<_>>().into_iter().rev() {
            let Some(comment) = line.trim_start().strip_prefix('#') else {
                if !line.trim().is_empty() {
                    next_field = start..field_end;
                }
                if key_of(line).is_some() {
                    field_end = start;
                }
                continue;
            };
            let Some(directive) = comment.trim_start().strip_prefix(MARK) else { continue };
            if line.starts_with('#') || !is_inside_text(&frontmatter.root, start) {
                suppressions.extend(Self::parse(directive, &file.span(start..start + line.len()), &next_field));
            }
        }
        suppressions
    }

    fn parse(directive: &str, line: &Span, next_field: &Range<usize>) -> Vec<Self> {
        let form = directive.split_once('[').and_then(|(verb, rest)| Some((verb.trim(), rest.split_once(']')?.0)));
        let (covered, names) = match form {
            Some(("ignore", names)) => (next_field.clone(), names),
            Some(("ignore-file", names)) => (0..usize::MAX, names),
            _ => (0..0, ""),
        };
        let suppression = |name: &str| {
            let span = if name.is_empty() { line.clone() } else { line.narrow(names).narrow(name) };
            Self { name: name.to_owned(), span, covered: covered.clone() }
        };
        names
            .split(',')
            .map(str::trim)
            .filter(|name| !name.is_empty() || names.trim().is_empty())
            .map(suppression)
            .collect()
    }

    /// Only the configuration can waive a rule of the policy group.
    pub fn covers(&self, finding: &Finding) -> bool {
        finding.rule.group() != Group::Policy
            && finding.rule.answers_to(&self.name)
            && self.covered.contains(&finding.span.range.start)
    }
}

fn is_inside_text(node: &Node, offset: usize) -> bool {
    let last_item = node.items()[..node.items().partition_point(|item| item.range.start <= offset)].last();
    let last_entry = node.entries()[..node.entries().partition_point(|own| own.key_range.start <= offset)].last();
    match last_item.or(last_entry.map(|entry| &entry.node)) {
        Some(child) => is_inside_text(child, offset),
        None => node.text().is_some() && node.range.contains(&offset),
    }
}
