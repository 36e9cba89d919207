//! The model that an agent runs on.

mod declared;
mod model_invalid;
mod model_not_allowed;
mod model_overridden;
mod model_retired;
mod model_unknown;

use super::Subject;
use crate::finding::Finding;

pub(super) fn check(subject: Subject, findings: &mut Vec<Finding>) {
    if let Subject::Agent(agent, context) = subject {
        findings.extend(model_invalid::check(agent, context));
        findings.extend(model_not_allowed::check(agent, context));
        findings.extend(model_overridden::check(agent, context));
        findings.extend(model_retired::check(agent, context));
        findings.extend(model_unknown::check(agent, context));
    }
}
