use std::path::PathBuf;

use foldhash::HashMap;

use crate::finding::{Finding, Rule};

/// The findings that a revision already had, counted by rule, file and subject.
#[derive(Clone)]
pub struct Baseline(HashMap<(&'static Rule, PathBuf, String), usize>);

impl Baseline {
    /// `renames` maps each moved file's old path to its new one.
    pub fn new(findings: &[Finding], renames: &HashMap<PathBuf, PathBuf>) -> Self {
        let mut counts = HashMap::default();
        for (rule, path, subject) in findings.iter().flat_map(keys) {
            *counts.entry((rule, renames.get(&path).cloned().unwrap_or(path), subject)).or_default() += 1;
        }
        Self(counts)
    }

    /// Drops the old findings. One is new if any of its subjects is, so an old excess tool hides no new one.
    pub fn subtract_from(mut self, findings: &mut Vec<Finding>) {
        findings.retain(|finding| {
            let mut spend = |key| self.0.get_mut(&key).filter(|left| **left > 0).map(|left| *left -= 1).is_some();
            keys(finding).filter(|key| !spend(key.clone())).count() > 0
        });
    }
}

fn keys(finding: &Finding) -> impl Iterator<Item = (&'static Rule, PathBuf, String)> {
    let subjects = finding.subjects.iter().cloned().chain(finding.subjects.is_empty().then(String::new));
    // A warning that has become an error is news.
    subjects.map(|subject| (finding.rule, finding.path().to_owned(), format!("{} {subject}", finding.severity)))
}
