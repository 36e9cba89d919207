//! The text of `tools`, `disallowedTools` and permission rules.

use std::sync::Arc;

use crate::host::{Extensions, Mistake, ToolName};
use crate::source::{File, Span, Spanned};
use crate::syntax::{Entry, Node, NodeKind};

pub struct ToolList {
    pub key: Span,
    pub value: Span,
    pub entries: Vec<ToolEntry>,
    /// List items that are not strings, which are dropped, each with its type.
    pub dropped: Vec<(Span, NodeKind)>,
}

/// One name, such as `Read` or `Bash(git diff:*)`.
#[derive(Clone, Debug)]
pub struct ToolEntry {
    pub text: String,
    pub span: Span,
}

impl ToolList {
    /// Whether every entry is a tool, or evidently stands for one. If not, making the list count could cripple its agent.
    pub fn keeps_its_intent(&self) -> bool {
        let is_understood = |name: &str| {
            !matches!(ToolName::of(name, &Extensions::default()), ToolName::Unknown)
                || name == "*"
                || Mistake::of(name) == Mistake::Mcp
                || Mistake::of(name).meant().is_some()
        };
        self.entries.iter().all(|entry| is_understood(entry.name()))
    }

    pub fn read(file: &Arc<File>, field: &Entry) -> Self {
        let (key, value) = (file.span(field.key_range.clone()), file.span(field.value_range()));
        let mut list = Self { key, value, entries: Vec::new(), dropped: Vec::new() };
        for item in field.node.one_or_many() {
            match item.text() {
                Some(_) => list.entries.extend(entries(file, item)),
                None if field.node.is_list() => list.dropped.push((file.span(item.range.clone()), item.kind())),
                None => {}
            }
        }
        list.entries.shrink_to_fit();
        list
    }

    pub fn wildcard(&self) -> Option<&ToolEntry> {
        self.entries.iter().find(|entry| entry.text == "*")
    }
}

impl ToolEntry {
    pub fn name(&self) -> &str {
        self.parts().0
    }

    /// What is in the parentheses, unless that is nothing or `*`.
    pub fn specifier(&self) -> Option<&str> {
        self.parts().1.filter(|specifier| !matches!(*specifier, "" | "*"))
    }

    /// The comma-separated names in `Agent(a, b)`.
    pub fn named_agents(&self) -> impl Iterator<Item = Spanned<&str>> {
        let names = self.specifier().unwrap_or_default().split(',').map(str::trim).filter(|name| !name.is_empty());
        let parts = std::iter::once(self.name()).chain(names.clone());
        let mut located = self.exact_span().map(|span| span.clone().locate(parts)).into_iter().flatten().skip(1);
        names.map(move |value| located.next().unwrap_or_else(|| Spanned { value, span: self.span.clone() }))
    }

    pub fn name_span(&self) -> Span {
        self.exact_span().map_or_else(|| self.span.clone(), |span| span.narrow(self.name()))
    }

    /// `None` where escapes hide the entry, so that its span is the whole string with the other entries in it.
    pub fn exact_span(&self) -> Option<&Span> {
        (self.span.text() == self.text).then_some(&self.span)
    }

    fn parts(&self) -> (&str, Option<&str>) {
        match self.text.strip_suffix(')').and_then(|open| open.split_once('(')) {
            Some((name, specifier)) if !name.is_empty() => (name, Some(specifier)),
            _ => (&self.text, None),
        }
    }
}

/// Splits on commas and spaces outside parentheses, which do not nest.
pub fn split(text: &str) -> impl Iterator<Item = &str> {
    let mut in_parentheses = false;
    let is_separator = move |character: char| {
        in_parentheses = (in_parentheses || character == '(') && character != ')';
        !in_parentheses && matches!(character, ',' | ' ')
    };
    text.split(is_separator).map(str::trim).filter(|entry| !entry.is_empty())
}

/// The entries of one string.
pub fn entries(file: &Arc<File>, node: &Node) -> Vec<ToolEntry> {
    let parts = file.span(node.range.clone()).locate(split(node.text().unwrap_or_default()));
    parts.map(|part| ToolEntry { text: part.value.to_owned(), span: part.span }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_as_claude_code_does() {
        for (text, expected) in [
            ("Read, Grep Glob,", &["Read", "Grep", "Glob"][..]),
            ("Bash(echo a, b), Read", &["Bash(echo a, b)", "Read"]),
            ("Bash(a (b) Write )", &["Bash(a (b)", "Write", ")"]),
            ("Read, Bash(git, Write", &["Read", "Bash(git, Write"]),
            ("Read;Grep，Glob\nBash", &["Read;Grep，Glob\nBash"]),
            ("Read,\u{a0}Grep,\tGlob", &["Read", "Grep", "Glob"]),
        ] {
            assert_eq!(split(text).collect::<Vec<_>>(), expected);
        }
    }
}
