//! Memory scopes and folders.

mod memory_cannot_write;
mod memory_crosses_projects;
mod memory_disabled;
mod memory_grants_write;
mod memory_invalid_scope;
mod memory_local_tracked;
mod memory_orphaned;
mod memory_too_large;

use super::Subject;
use crate::finding::Finding;

pub(super) fn check(subject: Subject, findings: &mut Vec<Finding>) {
    match subject {
        Subject::Agent(agent, context) => {
            findings.extend(memory_cannot_write::check(agent, context));
            findings.extend(memory_crosses_projects::check(agent, context));
            findings.extend(memory_disabled::check(agent, context));
            findings.extend(memory_grants_write::check(agent, context));
            findings.extend(memory_invalid_scope::check(agent, context));
            findings.extend(memory_local_tracked::check(agent, context));
            findings.extend(memory_too_large::check(agent, context));
        }
        Subject::Context(context) => findings.extend(memory_orphaned::check(context)),
        _ => {}
    }
}
