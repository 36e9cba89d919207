//! Between byte offsets and the protocol, whose lines count from 0 and whose columns count UTF-16 units.

use std::ops::Range;

use serde::Deserialize;
use serde_json::{Value, json};

use super::state::State;
use crate::finding::{Edit, Finding, Severity};
use crate::source::{Failure, File, Span};

#[derive(Clone, Copy, Deserialize)]
pub struct Position {
    line: u32,
    character: u32,
}

impl Position {
    pub fn read(value: &Value) -> Option<Self> {
        Self::deserialize(value).ok()
    }

    /// A place past the end of its line is the end of the line.
    pub fn offset(self, file: &File) -> usize {
        let line = file.line_range(self.line as usize + 1);
        let mut units = 0;
        let is_reached = |(_, character): &(usize, char)| {
            units += character.len_utf16();
            units > self.character as usize
        };
        file.slice(line.clone()).char_indices().find(is_reached).map_or(line.end, |(at, _)| line.start + at)
    }
}

pub fn range(file: &File, range: &Range<usize>) -> Value {
    let position = |offset: usize| {
        let (offset, line) = (file.text.floor_char_boundary(offset), file.position(offset).line);
        json!({"line": line - 1, "character": file.slice(file.line_range(line).start..offset).encode_utf16().count()})
    };
    json!({"start": position(range.start), "end": position(range.end)})
}

pub fn text_edit(file: &File, edit: &Edit) -> Value {
    json!({"range": range(file, &edit.range), "newText": edit.text})
}

pub fn diagnostic(state: &State, finding: &Finding) -> Value {
    let related = finding.related.iter().filter(|label| label.span.file.real_path().is_some()).map(|label| {
        let location =
            json!({"uri": state.uri_of(label.span.path()), "range": range(&label.span.file, &label.span.range)});
        json!({"location": location, "message": if label.message.is_empty() { "also here" } else { &label.message }})
    });
    json!({
        "range": range(&finding.span.file, &finding.span.range),
        "severity": match finding.severity {
            Severity::Error => 1,
            Severity::Warning => 2,
            Severity::Note => 3,
        },
        "code": finding.rule.id(),
        "source": "lineup-lint",
        "message": with_help(&finding.message, finding.help.as_deref()),
        "relatedInformation": related.collect::<Vec<_>>(),
    })
}

pub fn failure(span: &Span, failure: &Failure) -> Value {
    let message = with_help(&failure.message, failure.help.as_deref());
    json!({"range": range(&span.file, &span.range), "severity": 1, "source": "lineup-lint", "message": message})
}

fn with_help(message: &str, help: Option<&str>) -> String {
    help.map_or_else(|| message.to_owned(), |help| format!("{message}\nhelp: {help}"))
}
