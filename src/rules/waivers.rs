//! Takes out the findings that an `[[exception]]` waives, and reports the exceptions that waive nothing.

use super::RuleFilter;
use super::declare::{Checks, RuleFunction};
use crate::config::Exception;
use crate::finding::Finding;
use crate::project::Workspace;

/// A finding that is not reported, with the reason that its exception gives.
pub struct Waived {
    pub finding: Finding,
    pub reason: String,
}

pub(super) fn waive(
    findings: &mut Vec<Finding>,
    workspace: &Workspace,
    filter: &RuleFilter,
    checks: &Checks,
) -> Vec<Waived> {
    let config = workspace.selection.config;
    if config.exceptions.is_empty() {
        return Vec::new();
    }
    let (mut waived, mut used) = (Vec::new(), Vec::<&Exception>::new());
    for finding in std::mem::take(findings) {
        let waivers = config.waivers_of(&finding);
        used.extend(config.exceptions.iter().filter(|exception| exception.is_for_part_of(&finding)));
        match waivers.first() {
            Some(first) => waived.push(Waived { finding, reason: first.reason.clone() }),
            None => findings.push(finding),
        }
        used.extend(waivers);
    }
    // A run over some files cannot tell that an exception is unused. Nor can one repository, for a policy of many.
    let is_whole_run = filter.only_file.is_none() && config.root().is_some_and(|root| workspace.selection.covers(root));
    for exception in &config.exceptions {
        let is_own = config.root().is_some_and(|root| exception.span.path().parent() == Some(root));
        let is_unused = is_whole_run
            && is_own
            && filter.is_on(config, exception.rule)
            && !used.iter().any(|known| std::ptr::eq(*known, exception));
        if !(is_unused || exception.expired_on.is_some() || exception.is_overruled) {
            continue;
        }
        let mut found = Vec::new();
        for check in checks {
            if let RuleFunction::Exception(check) = check {
                check(exception, &mut found);
            }
        }
        findings.extend(
            found
                .into_iter()
                .filter(|finding| filter.wants(finding.path()))
                .filter_map(|finding| filter.apply(config, finding)),
        );
    }
    waived
}
