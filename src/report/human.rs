use std::collections::BTreeSet;
use std::io::{self, Write};

use super::Report;
use super::excerpt::Excerpts;
use crate::finding::Finding;
use crate::text::count;

/// After this many findings of one rule, the rest are counted.
const EXCERPTS_PER_RULE: usize = 3;
const LISTED_FILES: usize = 5;

/// Errors come last, where the eye lands.
pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut findings: Vec<_> = report.shown().collect();
    findings.sort_by_key(|finding| (finding.severity, finding.rule));
    for alike in findings.chunk_by(|a, b| (a.severity, a.rule) == (b.severity, b.rule)) {
        let (shown, rest) =
            alike.split_at(if report.is_verbose { alike.len() } else { alike.len().min(EXCERPTS_PER_RULE) });
        for finding in shown {
            Excerpts::write_finding(finding, report.places, report.has_color, out)?;
        }
        write_rest(report, rest, out)?;
    }
    writeln!(out, "{}", report.summary)
}

fn write_rest(report: &Report, rest: &[&Finding], out: &mut dyn Write) -> io::Result<()> {
    let Some(first) = rest.first() else { return Ok(()) };
    let files: BTreeSet<_> = rest.iter().map(|finding| finding.path()).collect();
    let (severity, rule) = (first.severity, first.rule.id);
    writeln!(out, "{severity}[{rule}]: {} more in {} (--verbose shows all)", rest.len(), count(files.len(), "file"))?;
    for path in files.iter().take(LISTED_FILES) {
        writeln!(out, "    {}", report.places.path(path))?;
    }
    if files.len() > LISTED_FILES {
        writeln!(out, "    and {} more", files.len() - LISTED_FILES)?;
    }
    writeln!(out)
}
