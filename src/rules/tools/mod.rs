//! What an agent holds, against what it lists.

pub(super) mod deny_ineffective;
mod deny_removes_whole_tool;
pub(super) mod edits;
pub(super) mod entries;
mod permission_bypass;
mod prompt_needs_tool;
mod read_only_can_write;
pub(super) mod restriction_ignored;
mod spawn_escalation;
mod tool_duplicate;
mod tool_retired;
mod tool_specifier_ignored;
mod tool_unavailable;
mod tool_unknown;
mod tools_inherit_all;
mod tools_malformed;
mod tools_resolve_to_nothing;

use super::Subject;
use crate::finding::Finding;

pub(super) fn check(subject: Subject, findings: &mut Vec<Finding>) {
    if let Subject::Agent(agent, context) = subject {
        findings.extend(deny_ineffective::check(agent, context));
        findings.extend(deny_removes_whole_tool::check(agent, context));
        findings.extend(permission_bypass::check(agent, context));
        findings.extend(prompt_needs_tool::check(agent, context));
        findings.extend(read_only_can_write::check(agent, context));
        findings.extend(restriction_ignored::check(agent, context));
        findings.extend(spawn_escalation::check(agent, context));
        findings.extend(tool_duplicate::check(agent, context));
        findings.extend(tool_retired::check(agent, context));
        findings.extend(tool_specifier_ignored::check(agent, context));
        findings.extend(tool_unavailable::check(agent, context));
        findings.extend(tool_unknown::check(agent, context));
        findings.extend(tools_inherit_all::check(agent, context));
        findings.extend(tools_malformed::check(agent, context));
        findings.extend(tools_resolve_to_nothing::check(agent, context));
    }
}
