use std::path::Path;

use serde_json::{Value, json};

use crate::source::{Span, paths};
use crate::text::printable;

/// Writes paths as they are seen from the working directory.
#[derive(Clone, Copy)]
pub struct Places<'a> {
    pub cwd: &'a Path,
}

impl Places<'_> {
    /// For formats that do their own escaping.
    pub fn raw(self, path: &Path) -> String {
        paths::display(self.cwd, path)
    }

    /// For a line of text. It cannot start a workflow command, even at the start of the line.
    pub fn path(self, path: &Path) -> String {
        let text = printable(&self.raw(path)).into_owned();
        if text.starts_with(|first: char| first == ':' || first.is_whitespace()) { format!("./{text}") } else { text }
    }

    /// `path:line`, or the path alone where there is no text.
    pub fn line(self, span: &Span) -> String {
        let has_lines = !span.file.text.is_empty() && span.file.real_path().is_some();
        if has_lines { format!("{}:{}", self.path(span.path()), span.start().line) } else { self.path(span.path()) }
    }

    pub fn json(self, span: Option<&Span>) -> Value {
        span.map_or(
            Value::Null,
            |span| json!({"path": self.raw(span.path()), "start": span.start(), "end": span.end()}),
        )
    }
}
