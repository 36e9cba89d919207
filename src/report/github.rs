//! Workflow commands, which GitHub Actions turns into annotations.

use std::io::{self, Write};

use super::Report;
use crate::finding::Severity;
use crate::text::printable;

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    for finding in report.shown() {
        let command = match finding.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "notice",
        };
        let (start, end) = (finding.span.start(), finding.span.end());
        let file = property(&report.places.raw(finding.path()));
        // GitHub takes columns only for an annotation on one line.
        let columns = if start.line == end.line {
            format!(",col={},endColumn={}", start.column, end.column)
        } else {
            String::new()
        };
        let related = finding.related.iter().filter(|label| !label.message.is_empty());
        let related = related.map(|label| format!("{}: {}", report.places.line(&label.span), label.message));
        let lines = std::iter::once(finding.message.clone())
            .chain(related)
            .chain(finding.help.iter().map(|help| format!("help: {help}")));
        let message = data(&lines.collect::<Vec<_>>().join("\n"));
        let title = property(&format!("lineup-lint ({})", finding.rule.id));
        writeln!(
            out,
            "::{command} file={file},line={},endLine={}{columns},title={title}::{message}",
            start.line, end.line
        )?;
    }
    Ok(())
}

fn data(text: &str) -> String {
    printable(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")).into_owned()
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
