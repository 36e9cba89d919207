use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, Write};

use serde::Serialize;

use crate::finding::{Finding, Severity};
use crate::source::limits;
use crate::text::{all_of, count};

#[derive(Clone, Default, Serialize)]
pub struct Summary {
    pub files: usize,
    pub agents: usize,
    /// Skills and commands.
    pub skills: usize,
    pub errors: usize,
    pub warnings: usize,
    pub notes: usize,
    /// Findings that `--fix` would mend.
    pub safe_fixes: usize,
    pub unsafe_fixes: usize,
    pub fixed: usize,
    /// Findings that `--new-since` leaves out. They are in no other count.
    pub old: usize,
    /// Findings past the limit for one file. They are counted by severity, but not listed.
    pub omitted: usize,
    /// Findings that an `[[exception]]` waives. They are in no other count.
    pub waived: usize,
    #[serde(skip)]
    by_rule: BTreeMap<(Severity, &'static str), usize>,
    #[serde(skip)]
    pub hides_notes: bool,
}

impl Summary {
    pub fn add(&mut self, finding: &Finding) {
        *self.by_rule.entry((finding.severity, finding.rule.id)).or_default() += 1;
        match finding.severity {
            Severity::Error => self.errors += 1,
            Severity::Warning => self.warnings += 1,
            Severity::Note => self.notes += 1,
        }
    }

    /// Adds the counts of another repository.
    pub fn extend(&mut self, other: &Self) {
        let pairs = [
            (&mut self.files, other.files),
            (&mut self.agents, other.agents),
            (&mut self.skills, other.skills),
            (&mut self.errors, other.errors),
            (&mut self.warnings, other.warnings),
            (&mut self.notes, other.notes),
            (&mut self.safe_fixes, other.safe_fixes),
            (&mut self.unsafe_fixes, other.unsafe_fixes),
            (&mut self.fixed, other.fixed),
            (&mut self.old, other.old),
            (&mut self.omitted, other.omitted),
            (&mut self.waived, other.waived),
        ];
        pairs.into_iter().for_each(|(own, more)| *own += more);
        other.by_rule.iter().for_each(|(key, more)| *self.by_rule.entry(*key).or_default() += more);
    }

    pub fn reaches(&self, threshold: Severity) -> bool {
        self.by_rule.keys().any(|(severity, _)| *severity >= threshold)
    }

    pub fn write_statistics(&self, as_json: bool, out: &mut dyn Write) -> io::Result<()> {
        let mut rows: Vec<_> = self.by_rule.iter().collect();
        rows.sort_by_key(|&(&(severity, rule), count)| std::cmp::Reverse((severity, count, std::cmp::Reverse(rule))));
        if as_json {
            let rules = rows.iter().map(
                |((severity, rule), count)| serde_json::json!({"rule": rule, "severity": severity, "count": count}),
            );
            return super::write_pretty(
                &serde_json::json!({"version": 1, "statistics": rules.collect::<Vec<_>>(), "summary": self}),
                out,
            );
        }
        rows.iter().try_for_each(|((severity, rule), count)| writeln!(out, "{count:>6}  {severity:<7}  {rule}"))?;
        writeln!(out, "{self}")
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let found = [(self.errors, "error"), (self.warnings, "warning"), (self.notes, "note")];
        let found: Vec<_> =
            found.into_iter().filter(|(number, _)| *number > 0).map(|(number, noun)| count(number, noun)).collect();
        let found = if found.is_empty() { "no findings".to_owned() } else { all_of(found) };
        let hint = if self.hides_notes && self.notes > 0 { " (see --show-notes)" } else { "" };
        let skills = if self.skills == 0 { String::new() } else { format!(" and {}", count(self.skills, "skill")) };
        write!(f, "Checked {}{skills} in {}: {found}{hint}.", count(self.agents, "agent"), count(self.files, "file"))?;
        if self.fixed > 0 {
            write!(f, "\nFixed {}.", count(self.fixed, "finding"))?;
        }
        if self.old > 0 {
            write!(f, "\nLeft out {} that the revision already had.", count(self.old, "finding"))?;
        }
        if self.waived > 0 {
            write!(f, "\nExceptions waive {} (see --show-waived).", count(self.waived, "finding"))?;
        }
        if self.omitted > 0 {
            write!(
                f,
                "\nCounted but did not list {}, past {} in a file.",
                count(self.omitted, "finding"),
                limits::FINDINGS_PER_FILE
            )?;
        }
        match (self.safe_fixes, self.unsafe_fixes) {
            (0, 0) => Ok(()),
            (safe, 0) => write!(f, "\n`--fix` would mend {safe}."),
            (0, others) => write!(f, "\n`--fix --unsafe-fixes` would mend {others}."),
            (safe, others) => write!(f, "\n`--fix` would mend {safe}, and with `--unsafe-fixes` {others} more."),
        }
    }
}
