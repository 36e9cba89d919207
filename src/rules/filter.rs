//! Which findings are reported, and how severely.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use crate::config::{Config, RuleLevel};
use crate::finding::{Finding, RiskLevel, Rule, Superseder};

/// `--select` and `--ignore`, which beat the configuration.
#[derive(Default)]
pub struct RuleFilter {
    pub select: Vec<String>,
    pub ignore: Vec<String>,
    /// Report on this file alone, exactly as a run over all would.
    pub only_file: Option<PathBuf>,
    pub purpose: Purpose,
}

/// What the findings are wanted for.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Purpose {
    /// Notes are hidden, so a rule that only ranks medium risks is not worth its time.
    #[default]
    Check,
    CheckWithNotes,
    /// Only the rules that find risks run.
    Audit,
}

impl RuleFilter {
    /// Whether a rule can give a finding in any file.
    pub(super) fn is_on(&self, config: &Config, rule: &Rule) -> bool {
        let is_raised = self.purpose == Purpose::Check
            && self.select.is_empty()
            && config.highest_level(rule) > Some(RuleLevel::Note);
        let is_wanted = self.runs(rule) || (is_raised && !self.ignore.iter().any(|name| rule.answers_to(name)));
        is_wanted && !(self.select.is_empty() && config.is_off_everywhere(rule))
    }

    fn runs(&self, rule: &Rule) -> bool {
        let names = |list: &[String]| list.iter().any(|name| rule.answers_to(name));
        let suits_purpose = match self.purpose {
            Purpose::Check => rule.risk != Some(RiskLevel::Medium) || names(&self.select),
            Purpose::CheckWithNotes => true,
            Purpose::Audit => rule.risk.is_some(),
        };
        suits_purpose && !names(&self.ignore) && (self.select.is_empty() || names(&self.select))
    }

    pub(super) fn wants(&self, path: &Path) -> bool {
        self.only_file.as_ref().is_none_or(|only| only == path)
    }

    /// `None` leaves a finding the severity that its rule gave it.
    pub(super) fn level(&self, config: &Config, rule: &Rule, path: &Path) -> Option<RuleLevel> {
        config.level(rule, path).filter(|level| *level != RuleLevel::Off || self.select.is_empty())
    }

    /// The finding at its configured severity, unless its rule is off.
    pub(super) fn apply(&self, config: &Config, finding: Finding) -> Option<Finding> {
        let level = self.level(config, finding.rule, finding.path());
        Some(Finding { severity: level.map_or(Some(finding.severity), RuleLevel::severity)?, ..finding })
    }
}

/// Drops each finding whose cause another one of the same file speaks for. One that a comment has suppressed still does.
pub(super) fn drop_superseded(findings: &mut Vec<Finding>, suppressed: &[Finding]) {
    if findings.len() + suppressed.len() < 2 {
        return;
    }
    let mut by_rule = HashMap::<&Rule, Vec<&Finding>>::default();
    for finding in findings.iter().chain(suppressed) {
        by_rule.entry(finding.rule).or_default().push(finding);
    }
    by_rule.values_mut().for_each(|alike| alike.sort_by_key(|finding| finding.span.range.start));
    let supersedes = |superseder: &Superseder, finding: &Finding| {
        let (Superseder::SameFile(rule) | Superseder::SamePlace(rule)) = superseder;
        let others = by_rule.get(rule).map_or(&[][..], Vec::as_slice);
        let start = finding.span.range.start;
        match superseder {
            Superseder::SameFile(_) => others.iter().any(|other| other.severity >= finding.severity),
            Superseder::SamePlace(_) => {
                let nearest = others[..others.partition_point(|other| other.span.range.start <= start)].last();
                nearest.is_some_and(|other| other.span.range.contains(&start) && other.severity >= finding.severity)
            }
        }
    };
    let is_superseded = |finding: &Finding| finding.rule.superseded_by.iter().any(|other| supersedes(other, finding));
    let mut verdicts = findings.iter().map(is_superseded).collect::<Vec<_>>().into_iter();
    findings.retain(|_| verdicts.next() == Some(false));
}
