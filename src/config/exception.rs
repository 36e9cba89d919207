//! `[[exception]]`: a finding or a risk that the team has decided to live with, and why.

use std::path::Path;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use ignore::gitignore::Gitignore;
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;
use toml::value::{Date, Datetime};

use super::{Config, Rules, matches};
use crate::finding::{Finding, Group, Rule};
use crate::policy::file_patterns;
use crate::source::{Failure, File, Result, Span};
use crate::text::{code, did_you_mean, masked, nearest};

/// Waives one rule's findings in some files. One that has expired, or that waives nothing, is reported.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Exception")]
pub(super) struct ExceptionTable {
    /// The id of the rule.
    #[schemars(with = "String")]
    rule: Spanned<String>,
    /// In gitignore syntax.
    #[schemars(with = "Vec<String>")]
    files: Vec<Spanned<String>>,
    /// Only the findings about this, such as "Bash(node:*)".
    subject: Option<String>,
    /// Why the team accepts it.
    #[schemars(with = "String")]
    reason: Spanned<String>,
    /// The last day on which it holds, such as 2027-03-01, without quotes.
    #[schemars(with = "Option<String>")]
    expires: Option<Spanned<Datetime>>,
}

pub struct Exception {
    pub rule: &'static Rule,
    files: Gitignore,
    subject: Option<String>,
    pub reason: String,
    /// The day, if it has passed.
    pub expired_on: Option<Date>,
    /// A file that this one's extends sets the rule, so it cannot be waived here.
    pub is_overruled: bool,
    pub span: Span,
}

impl Config {
    /// Call it before the file's own levels are added.
    pub(super) fn add_exception(&mut self, table: &ExceptionTable, file: &Arc<File>, root: &Path) -> Result<()> {
        let span = file.span(table.rule.span());
        let rule = rule_named(table.rule.get_ref(), self.rules).map_err(|failure| failure.at(span.clone()))?;
        if table.reason.get_ref().trim().is_empty() {
            return Err(Failure::new("an exception needs a reason")
                .at(file.span(table.reason.span()))
                .help("say why the team accepts this"));
        }
        let last_day = table.expires.as_ref().map(|day| {
            day.get_ref().date.ok_or_else(|| {
                Failure::new("`expires` must be a day").at(file.span(day.span())).help("write `expires = 2027-03-01`")
            })
        });
        let is_set = |levels: &std::collections::BTreeMap<String, super::RuleLevel>| {
            levels.keys().any(|name| rule.answers_to(name))
        };
        let mut bases = self.levels.iter();
        let is_overruled = bases.any(|base| {
            rule.group == Group::Policy
                || is_set(&base.general)
                || base.overrides.iter().any(|(_, levels)| is_set(levels))
        });
        self.exceptions.push(Exception {
            rule,
            files: file_patterns(root, file, &table.files)?,
            subject: table.subject.clone(),
            reason: table.reason.get_ref().clone(),
            expired_on: last_day.transpose()?.filter(|day| has_passed(*day)),
            is_overruled,
            span,
        });
        Ok(())
    }

    fn exceptions_for(&self, rule: &Rule, path: &Path) -> impl Iterator<Item = &Exception> {
        let in_force =
            self.exceptions.iter().filter(|exception| exception.expired_on.is_none() && !exception.is_overruled);
        in_force.filter(move |exception| exception.rule == rule && matches(&exception.files, path, false))
    }

    pub fn waives_subject(&self, rule: &Rule, path: &Path, subject: &str) -> bool {
        self.exceptions_for(rule, path).any(|exception| exception.names(subject))
    }

    /// The exceptions that together waive a finding: one for its whole file, or one for each of its subjects.
    pub fn waivers_of(&self, finding: &Finding) -> Vec<&Exception> {
        let own = || self.exceptions_for(finding.rule, finding.path());
        let written = finding.span.text().trim_matches(['"', '\'']);
        if let Some(whole) = own()
            .find(|exception| exception.subject.is_none() || (finding.subjects.len() <= 1 && exception.names(written)))
        {
            return vec![whole];
        }
        finding
            .subjects
            .iter()
            .map(|subject| own().find(|exception| exception.names(subject)))
            .collect::<Option<_>>()
            .unwrap_or_default()
    }
}

impl Exception {
    fn names(&self, subject: &str) -> bool {
        self.subject.as_ref().is_some_and(|own| own == subject || masked(own) == subject)
    }

    /// Whether it is for one of several subjects that this finding's file has.
    pub fn is_for_part_of(&self, finding: &Finding) -> bool {
        let is_written = self.subject.as_ref().is_some_and(|subject| finding.span.file.text.contains(subject.as_str()));
        is_written && self.rule == finding.rule && matches(&self.files, finding.path(), false)
    }
}

fn rule_named(id: &str, rules: Rules) -> Result<&'static Rule> {
    rules.iter().copied().find(|rule| rule.id == id).ok_or_else(|| {
        let meant = nearest(id, rules.iter().map(|rule| rule.id)).unwrap_or_default();
        Failure::new(format!("{} is not a rule", code(id))).help(did_you_mean(meant))
    })
}

/// By the clock in UTC.
fn has_passed(day: Date) -> bool {
    const DAYS_BEFORE_1970: i64 = 719_469;
    // Counted from March, a year has its leap day last.
    let (year, month) = if day.month > 2 {
        (i64::from(day.year), i64::from(day.month) - 3)
    } else {
        (i64::from(day.year) - 1, i64::from(day.month) + 9)
    };
    let days =
        year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + i64::from(day.day) - DAYS_BEFORE_1970;
    let today = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs() / 86_400);
    days < today.cast_signed()
}
