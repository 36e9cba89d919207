//! The team's roles, and suppression comments.

mod role_exceeded;
mod role_missing;
pub(super) mod suppression_unused;

use super::Subject;
use crate::finding::Finding;

pub(super) fn check(subject: Subject, findings: &mut Vec<Finding>) {
    if let Subject::Loaded(definition, context) = subject {
        findings.extend(role_exceeded::check(definition, context));
        findings.extend(role_missing::check(definition, context));
    }
}
