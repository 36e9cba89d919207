//! One pass from loaded files to the findings that are reported. The command line and the server share it.

use crate::compare::Baseline;
use crate::config::Config;
use crate::finding::Finding;
use crate::fix::Fixer;
use crate::host::Environment;
use crate::project::{Request, Workspace};
use crate::report::Summary;
use crate::rules::{self, RuleFilter, Waived};
use crate::source::{Sources, limits};

/// One fix can uncover the next, so fixing repeats the analysis, at most this often.
pub const FIX_ROUNDS: usize = 20;

pub fn load<'a>(sources: &Sources, environment: &Environment, config: &'a Config, request: &Request) -> Workspace<'a> {
    Workspace::load(&config.loader(sources, environment), config, request)
}

/// The findings of one run, and their counts.
#[derive(Default)]
pub struct Analysis {
    /// By path and position, each fix proven.
    pub findings: Vec<Finding>,
    pub waived: Vec<Waived>,
    pub summary: Summary,
}

impl Analysis {
    pub fn new(workspace: &Workspace, filter: &RuleFilter, baseline: Option<&Baseline>) -> Self {
        let (mut findings, waived) = rules::check_and_waive(workspace, filter);
        let old = subtract(baseline, &mut findings);
        let mut summary = Summary::default();
        findings.iter().for_each(|finding| summary.add(finding));
        (summary.old, summary.waived) = (old, waived.len());
        summary.omitted = cap_each_file(&mut findings);
        summary.files = workspace.file_count();
        summary.agents = workspace.definitions().filter(|definition| definition.loads).count();

        summary.skills = workspace.contexts.iter().map(|context| context.skills().count()).sum();
        Fixer::new(workspace).prove(&mut findings);
        for fix in findings.iter().filter_map(|finding| finding.fix.as_ref()) {
            *if fix.is_safe() { &mut summary.safe_fixes } else { &mut summary.unsafe_fixes } += 1;
        }
        Self { findings, waived, summary }
    }

    pub fn extend(&mut self, other: Self) {
        self.summary.extend(&other.summary);
        self.findings.extend(other.findings);
        self.waived.extend(other.waived);
    }
}

/// Takes out the findings that the baseline has, and says how many those were.
pub fn subtract(baseline: Option<&Baseline>, findings: &mut Vec<Finding>) -> usize {
    let found = findings.len();
    if let Some(baseline) = baseline {
        baseline.clone().subtract_from(findings);
    }
    found - findings.len()
}

/// Keeps the most severe findings of each file, and says how many it dropped.
fn cap_each_file(findings: &mut Vec<Finding>) -> usize {
    let (mut is_kept, found) = (Vec::with_capacity(findings.len()), findings.len());
    for file in findings.chunk_by(|a, b| a.path().as_os_str() == b.path().as_os_str()) {
        let first = is_kept.len();
        is_kept.resize(first + file.len(), true);
        if file.len() > limits::FINDINGS_PER_FILE {
            let mut order: Vec<_> = (0..file.len()).collect();
            order.sort_by_key(|&at| (std::cmp::Reverse(file[at].severity), file[at].fix.is_none()));
            order.into_iter().skip(limits::FINDINGS_PER_FILE).for_each(|at| is_kept[first + at] = false);
        }
    }
    let mut is_kept = is_kept.into_iter();
    findings.retain(|_| is_kept.next() == Some(true));
    found - findings.len()
}
