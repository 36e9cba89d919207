use std::collections::BTreeSet;
use std::io::{self, Write};

use super::Report;
use super::excerpt::Excerpts;
use crate::finding::{Finding, Fix, Severity};
use crate::text::count;

/// After this many findings of one rule, the rest are counted.
const EXCERPTS_PER_RULE: usize = 3;
/// A warning with one way out in this many files is a habit of the collection, and is shown once.
const HABIT_FILES: usize = 4;
const LISTED_FILES: usize = 5;

/// Errors come last, where the eye lands.
pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut findings: Vec<_> = report.shown().collect();
    findings.sort_by_key(|finding| (finding.severity, finding.rule));
    for alike in findings.chunk_by(|a, b| (a.severity, a.rule) == (b.severity, b.rule)) {
        let is_habit = alike.chunk_by(|a, b| a.path() == b.path()).count() >= HABIT_FILES
            && alike.iter().all(|finding| {
                finding.severity < Severity::Error && (finding.help == alike[0].help || finding.remedy.is_some())
            });
        let excerpts = match (report.is_verbose, is_habit) {
            (true, _) => alike.len(),
            (false, true) => 1,
            (false, false) => alike.len().min(EXCERPTS_PER_RULE),
        };
        let (shown, rest) = alike.split_at(excerpts);
        for finding in shown {
            Excerpts::write_finding(finding, report.places, report.has_color, out)?;
        }
        write_rest(report, rest, is_habit, out)?;
    }
    report.waived.iter().try_for_each(|waived| writeln!(out, "{}", super::waived_line(waived, report.places)))?;
    writeln!(out, "{}", report.summary)
}

fn write_rest(report: &Report, rest: &[&Finding], is_habit: bool, out: &mut dyn Write) -> io::Result<()> {
    let Some(first) = rest.first() else { return Ok(()) };
    let files: BTreeSet<_> = rest.iter().map(|finding| finding.path()).collect();
    let (severity, rule) = (first.severity, first.rule.id);
    writeln!(out, "{severity}[{rule}]: {} more in {} (--verbose shows all)", rest.len(), count(files.len(), "file"))?;
    if !is_habit {
        files.iter().take(LISTED_FILES).try_for_each(|path| writeln!(out, "    {}", report.places.path(path)))?;
        if files.len() > LISTED_FILES {
            writeln!(out, "    and {} more", files.len() - LISTED_FILES)?;
        }
    }
    let fixes: Option<Vec<_>> = rest.iter().map(|finding| finding.fix.as_ref()).collect();
    let by_fixing = fixes.map(|fixes| {
        format!(
            "lineup-lint check --select {rule} --fix{}",
            if fixes.into_iter().all(Fix::is_safe) { "" } else { " --unsafe-fixes" }
        )
    });
    if let Some(command) = first.remedy.map(str::to_owned).or(by_fixing) {
        writeln!(out, "    To mend them all: {command}")?;
    }
    writeln!(out)
}
