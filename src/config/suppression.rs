use std::ops::Range;

use crate::finding::Edit;
use crate::finding::Finding;
use crate::host::Document;
use crate::host::frontmatter::key_of;
use crate::source::{Span, Spanned};
use crate::syntax::Node;

const MARK: &str = "lineup-lint:";
/// What a comment covers when no field follows it.
const NOTHING: Range<usize> = usize::MAX..usize::MAX;

/// One name in `# lineup-lint: ignore[name, …]` or `ignore-file[…]`.
pub struct Suppression {
    /// A rule or a group. Empty for a comment that has the mark but not the form.
    pub name: String,
    pub span: Span,
    covered: Range<usize>,
    is_used: bool,
}

/// Those of one file, by name and then by where they start to cover.
pub struct Suppressions(Vec<Suppression>);

impl Suppression {
    /// Takes its name out of the comment, or the comment out of the file if it names no other.
    pub fn removal(&self) -> Edit {
        let (file, range) = (&self.span.file, &self.span.range);
        let line = file.line_around(range.start);
        let (before, after) =
            (file.slice(line.start..range.start).trim_end(), file.slice(range.end..line.end).trim_start());
        let removed = match (before.strip_suffix(','), after.strip_prefix(',')) {
            (_, Some(rest)) => range.start..line.end - rest.trim_start().len(),
            (Some(kept), None) => line.start + kept.len()..range.end,
            (None, None) => line.start..line.end + file.line_end().len(),
        };
        Edit::new(removed, "")
    }

    fn find_all(document: &Document) -> Vec<Self> {
        let (file, frontmatter) = (&document.file, &document.frontmatter);
        if !file.slice(frontmatter.range.clone()).contains(MARK) {
            return Vec::new();
        }
        let mut suppressions = Vec::new();
        // Read upwards, so that the next field is known at each comment.
        let (mut field_end, mut next_field) = (frontmatter.prompt_start, NOTHING);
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
            _ => (NOTHING, ""),
        };
        let names = names.split(',').map(str::trim).filter(|name| !name.is_empty());
        let mut names: Vec<_> = line.clone().locate(std::iter::once("[").chain(names)).skip(1).collect();
        if names.is_empty() {
            names.push(Spanned { value: "", span: line.clone() });
        }
        let suppression = |name: Spanned<&str>| Self {
            name: name.value.to_owned(),
            span: name.span,
            covered: covered.clone(),
            is_used: false,
        };
        names.into_iter().map(suppression).collect()
    }
}

impl Suppressions {
    pub fn of(document: &Document) -> Self {
        let mut all = Suppression::find_all(document);
        all.sort_by(|a, b| (&a.name, a.covered.start).cmp(&(&b.name, b.covered.start)));
        Self(all)
    }

    /// Whether a comment covers the finding, which then counts as used. Only the configuration can waive the policy.
    pub fn cover(&mut self, finding: &Finding) -> bool {
        let (rule, offset) = (finding.rule, finding.span.range.start);
        let candidate = |name: &str, start: usize| {
            let last = self
                .0
                .partition_point(|suppression| (suppression.name.as_str(), suppression.covered.start) <= (name, start))
                .checked_sub(1)?;
            self.0
                .get(last)
                .filter(|suppression| suppression.name == name && suppression.covered.contains(&offset))
                .map(|_| last)
        };
        // The nearest comment above it, or else one for the whole file.
        let found = [offset, 0]
            .into_iter()
            .find_map(|start| candidate(rule.id, start).or_else(|| candidate(rule.group.id(), start)));
        if finding.is_binding {
            return false;
        }
        let covering = found.and_then(|at| self.0.get_mut(at));
        covering.map(|suppression| suppression.is_used = true).is_some()
    }

    pub fn unused(&self) -> impl Iterator<Item = &Suppression> {
        self.0.iter().filter(|suppression| !suppression.is_used)
    }
}

fn is_inside_text(node: &Node, offset: usize) -> bool {
    let last_item = node.items()[..node.items().partition_point(|item| item.range.start <= offset)].last();
    let last_entry = node.entries()[..node.entries().partition_point(|entry| entry.key_range.start <= offset)].last();
    match last_item.or(last_entry.map(|entry| &entry.node)) {
        Some(child) => is_inside_text(child, offset),
        None => node.text().is_some() && node.range.contains(&offset),
    }
}
