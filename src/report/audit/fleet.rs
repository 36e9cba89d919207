//! `audit` for many repositories: a row for each, gravest first, and the causes that most of them share.

use std::io::{self, Write};
use std::path::PathBuf;

use foldhash::HashSet;
use serde_json::json;

use super::page::style_of;
use super::{AuditReport, Audited, rollout};
use crate::finding::RiskLevel;
use crate::groups::grouped;
use crate::report::json::terminal_safe;
use crate::report::write_wrapped;
use crate::report::{About, Places, markdown};
use crate::rules::wording::Worded;
use crate::source::{Failure, paths};
use crate::text::{all_of, count, printable, shortened, verbatim};

/// A terminal shows so many rows and causes.
const MOST_ROWS: usize = 25;
const MOST_CAUSES: usize = 6;
const NAME_WIDTH: usize = 30;
const TITLE_WIDTH: usize = 56;

pub struct Fleet<'a> {
    /// The gravest first.
    pub audited: &'a [Audited],
    pub failed: &'a [(PathBuf, Failure)],
    pub places: Places<'a>,
    pub has_color: bool,
}

struct RepositoryRow {
    level: Option<RiskLevel>,
    word: String,
    name: String,
    text: String,
}

pub(super) fn repositories(number: usize) -> String {
    format!("{number} repositor{}", if number == 1 { "y" } else { "ies" })
}

impl Fleet<'_> {
    pub fn write_human(&self, out: &mut dyn Write) -> io::Result<()> {
        write_wrapped("", "", &self.conclusion(), out)?;
        writeln!(out)?;
        let rows = self.rows();
        for row in rows.iter().take(MOST_ROWS) {
            let style = style_of(row.level.unwrap_or(RiskLevel::Critical), self.has_color);
            let skipped = row.name.chars().count().saturating_sub(NAME_WIDTH);
            let name = if skipped == 0 {
                row.name.clone()
            } else {
                format!("…{}", row.name.chars().skip(skipped + 1).collect::<String>())
            };
            let text = if row.level.is_some() { shortened(&row.text, TITLE_WIDTH) } else { row.text.as_str().into() };
            write!(out, "{style}{:<10}{style:#}{name:<NAME_WIDTH$}  ", row.word)?;
            let indent = format!("\n{}", " ".repeat(NAME_WIDTH + 12));
            writeln!(out, "{}", textwrap::wrap(&printable(&text), TITLE_WIDTH + 2).join(&indent))?;
        }
        if rows.len() > MOST_ROWS {
            writeln!(out, "and {} more, which --format markdown lists", rows.len() - MOST_ROWS)?;
        }
        let causes = self.commonest_causes();
        if !causes.is_empty() {
            writeln!(out, "\nThe commonest causes of critical and high risks:")?;
        }
        causes.iter().take(MOST_CAUSES).try_for_each(|cause| write_wrapped("  - ", "    ", cause, out))?;
        if let Some(rollouts) = self.rollouts() {
            rollout::write_human(&rollouts, self.places, out)?;
        }
        writeln!(out, "\n`lineup-lint audit PATH` shows one repository's risks, each with its lines and its fix.")
    }

    pub fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(
            out,
            "### What can happen with nobody's approval\n\n{}\n\n| Level | Repository | Gravest risk |\n|---|---|---|",
            self.conclusion()
        )?;
        for row in self.rows() {
            writeln!(out, "| {} | {} | {} |", row.word, markdown::code(&row.name), markdown::text(&row.text))?;
        }
        let causes = self.commonest_causes();
        if !causes.is_empty() {
            writeln!(out, "\n**The commonest causes of critical and high risks:**\n")?;
        }
        causes.iter().take(MOST_ROWS).try_for_each(|cause| writeln!(out, "- {}", markdown::text(cause)))?;
        self.rollouts().map_or(Ok(()), |rollouts| rollout::write_markdown(&rollouts, out))
    }

    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let judged = self.audited.iter().map(|audited| {
            let mut row = AuditReport { audited, places: self.places, has_color: false, shows_waived: false }.json();
            row["path"] = self.places.raw(&audited.path).into();
            row
        });
        let failed = self.failed.iter().map(|(path, failure)| {
            let file = self.places.raw(failure.span.as_ref().map_or(path, |span| span.path()));
            json!({"path": self.places.raw(path), "risks": [], "unreadable": [{"path": file, "reason": failure.message}]})
        });
        write!(out, "{{\"version\": 1, \"about\": {}, \"repositories\": [", json!(About::program()))?;
        for (at, row) in failed.chain(judged).enumerate() {
            write!(out, "{}\n{}", if at == 0 { "" } else { "," }, terminal_safe(row.to_string()))?;
        }
        writeln!(out, "\n]}}")
    }

    fn conclusion(&self) -> String {
        let with = |level| self.audited.iter().filter(|audited| audited.audit.gravest() == level).count();
        let levels = [RiskLevel::Critical, RiskLevel::High, RiskLevel::Medium]
            .into_iter()
            .filter(|level| with(Some(*level)) > 0);
        let counts = levels.map(|level| format!("{} with a {level} risk", with(Some(level))));
        let counts = all_of(counts.chain((with(None) > 0).then(|| format!("{} with no risk found", with(None)))));
        let unread = self.failed.len() + self.audited.iter().filter(|audited| audited.audit.has_gaps()).count();
        let unread = if unread == 0 { String::new() } else { format!(" {unread} could not be read in full.") };
        let waived = self.audited.iter().map(|audited| audited.audit.waived.len()).sum();
        let waived =
            if waived == 0 { String::new() } else { format!(" Exceptions waive {}.", count(waived, "finding")) };
        let all = repositories(self.audited.len() + self.failed.len());
        format!("{all}{}{counts}.{unread}{waived}", if counts.is_empty() { "" } else { ": " })
    }

    /// A repository with no risk and nothing unread has no row.
    fn rows(&self) -> Vec<RepositoryRow> {
        let unread =
            |path, text| RepositoryRow { level: None, word: "not read".to_owned(), name: self.places.path(path), text };
        let mut rows: Vec<_> =
            self.failed.iter().map(|(path, failure)| unread(path, failure.message.clone())).collect();
        for Audited { path, audit, .. } in self.audited {
            if let Some((_, risk)) = audit.risks.first() {
                rows.push(RepositoryRow {
                    level: Some(risk.level),
                    word: risk.level.to_string(),
                    name: self.places.path(path),
                    text: risk.title.clone(),
                });
            }
            if let Some((file, why)) = audit.unread.first() {
                rows.push(unread(path, format!("{}: {}", paths::name(file), why.what())));
            }
        }
        rows
    }

    fn commonest_causes(&self) -> Vec<String> {
        let mut all = Vec::new();
        for audited in self.audited {
            let grave = audited
                .audit
                .findings
                .iter()
                .filter(|finding| finding.risk.as_ref().is_some_and(|risk| risk.level >= RiskLevel::High));
            let causes = grave.flat_map(|finding| {
                let rules = finding
                    .subjects
                    .iter()
                    .filter(|subject| subject.starts_with(char::is_uppercase))
                    .map(|subject| verbatim(subject));
                let rules: Vec<_> = rules.map(|rule| format!("{rule} ({})", finding.rule.id)).collect();
                if rules.is_empty() {
                    let title = finding
                        .risk
                        .as_ref()
                        .filter(|risk| risk.sessions.iter().all(|id| !id.starts_with("ci:")))
                        .map(|risk| risk.title.as_str());
                    vec![format!(
                        "{} ({})",
                        title.unwrap_or(finding.rule.summary().trim_end_matches('.')),
                        finding.rule.id
                    )]
                } else {
                    rules
                }
            });
            all.extend(causes.collect::<HashSet<_>>());
        }
        let mut alike = grouped(all, Clone::clone);
        alike.sort_by(|(one, these), (other, those)| those.len().cmp(&these.len()).then(one.cmp(other)));
        alike.into_iter().map(|(cause, members)| format!("in {}: {cause}", repositories(members.len()))).collect()
    }

    fn rollouts(&self) -> Option<Vec<(&PathBuf, &Vec<crate::audit::Consequence>)>> {
        let rollouts: Vec<_> =
            self.audited.iter().filter_map(|audited| Some((&audited.path, audited.rollout.as_ref()?))).collect();
        (!rollouts.is_empty()).then_some(rollouts)
    }
}
