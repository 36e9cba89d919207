//! Workflow commands, which GitHub Actions turns into annotations.

use std::io::{self, Write};

use super::{Places, Report};
use crate::finding::Severity;
use crate::source::Position;
use crate::text::printable;

pub(super) struct Annotation {
    pub severity: Severity,
    /// From the repository's root.
    pub file: Option<String>,
    pub range: Option<[Position; 2]>,
    pub title: String,
    pub message: String,
}

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let places = Places { cwd: &report.root };
    for finding in report.shown() {
        let related = finding.related.iter().filter(|label| !label.message.is_empty());
        let related = related.map(|label| format!("{}: {}", places.line(&label.span), label.message));
        let lines = std::iter::once(finding.message.clone())
            .chain(related)
            .chain(finding.help.iter().map(|help| format!("help: {help}")));
        let annotation = Annotation {
            severity: finding.severity,
            file: Some(places.raw(finding.path())),
            range: Some([finding.span.start(), finding.span.end()]),
            title: format!("lineup-lint ({})", finding.rule.id),
            message: lines.collect::<Vec<_>>().join("\n"),
        };
        annotation.write(out)?;
    }
    Ok(())
}

impl Annotation {
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let command = match self.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "notice",
        };
        let mut properties = Vec::from_iter(self.file.as_ref().map(|file| format!("file={}", property(file))));
        if let Some([start, end]) = self.range {
            properties.push(format!("line={},endLine={}", start.line, end.line));
            // GitHub takes columns only for an annotation on one line.
            properties
                .extend((start.line == end.line).then(|| format!("col={},endColumn={}", start.column, end.column)));
        }
        properties.push(format!("title={}", property(&self.title)));
        writeln!(out, "::{command} {}::{}", properties.join(","), data(&self.message))
    }
}

fn data(text: &str) -> String {
    printable(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")).into_owned()
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
