//! Between byte offsets and the protocol, whose lines count from 0 and whose columns count UTF-16 units.

use std::path::Path;

use lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Location, NumberOrString, Position, Range, TextEdit,
    Uri,
};

use crate::finding::{Edit, Finding, Severity};
use crate::source::{Failure, File, Span};

/// Where each line starts. Unlike Claude Code, the protocol also ends a line at a lone carriage return.
fn line_starts(text: &str) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    let ends = memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&at| !bytes[at..].starts_with(b"\r\n"));
    std::iter::once(0).chain(ends.map(|at| at + 1))
}

/// A place past the end of its line is the end of the line.
pub fn offset(file: &File, position: Position) -> usize {
    let start = line_starts(&file.text).nth(position.line as usize).unwrap_or(file.text.len());
    let mut units = 0;
    for (at, character) in file.text[start..].char_indices() {
        units += character.len_utf16();
        if units > position.character as usize || matches!(character, '\r' | '\n') {
            return start + at;
        }
    }
    file.text.len()
}

pub fn range(file: &File, range: &std::ops::Range<usize>) -> Range {
    let position = |offset: usize| {
        let offset = file.text.floor_char_boundary(offset);
        let (line, start) =
            line_starts(&file.text).take_while(|&start| start <= offset).enumerate().last().unwrap_or_default();
        Position::new(line as u32, file.slice(start..offset).encode_utf16().count() as u32)
    };
    Range::new(position(range.start), position(range.end))
}

pub fn text_edit(file: &File, edit: &Edit) -> TextEdit {
    TextEdit::new(range(file, &edit.range), edit.text.clone())
}

pub fn diagnostic(finding: &Finding, uri_of: impl Fn(&Path) -> Option<Uri>) -> Diagnostic {
    let related = finding.related.iter().filter_map(|label| {
        let location = Location::new(uri_of(label.span.path())?, range(&label.span.file, &label.span.range));
        let message = if label.message.is_empty() { "also here" } else { &label.message };
        Some(DiagnosticRelatedInformation { location, message: message.to_owned() })
    });
    let severity = match finding.severity {
        Severity::Error => DiagnosticSeverity::ERROR,
        Severity::Warning => DiagnosticSeverity::WARNING,
        Severity::Note => DiagnosticSeverity::INFORMATION,
    };
    Diagnostic {
        code: Some(NumberOrString::String(finding.rule.id.to_owned())),
        related_information: Some(related.collect()),
        ..plain(&finding.span, severity, &finding.message, finding.help.as_deref())
    }
}

pub fn failure(span: &Span, failure: &Failure) -> Diagnostic {
    plain(span, DiagnosticSeverity::ERROR, &failure.message, failure.help.as_deref())
}

fn plain(span: &Span, severity: DiagnosticSeverity, message: &str, help: Option<&str>) -> Diagnostic {
    Diagnostic {
        range: range(&span.file, &span.range),
        severity: Some(severity),
        source: Some("lineup-lint".to_owned()),
        message: help.map_or_else(|| message.to_owned(), |help| format!("{message}\nhelp: {help}")),
        ..Diagnostic::default()
    }
}
