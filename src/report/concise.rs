use std::io::{self, Write};

use super::Report;
use crate::text::printable;

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    report.shown().try_for_each(|finding| {
        let (path, start) = (report.places.path(finding.path()), finding.span.start());
        let (severity, rule, message) = (finding.severity, finding.rule.id, printable(&finding.message));
        writeln!(out, "{path}:{}:{}: {severity}[{rule}]: {message}", start.line, start.column)
    })
}
