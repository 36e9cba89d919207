//! The Lineup pipeline.

mod lineup_memory_scope;
mod lineup_memory_stranded;
mod lineup_override_inert;
mod lineup_override_invalid;
mod lineup_override_stale;
mod lineup_prompt_section;
mod lineup_role_exceeded;
mod lineup_role_incomplete;
mod lineup_tactic_invalid;
mod lineup_tactic_misplaced;
mod lineup_tools_advisory;

use super::Subject;
use crate::finding::Finding;

pub(super) fn check(subject: Subject, findings: &mut Vec<Finding>) {
    match subject {
        Subject::Loaded(definition, context) => findings.extend(lineup_role_exceeded::check(definition, context)),
        Subject::Agent(agent, context) => {
            findings.extend(lineup_memory_scope::check(agent, context));
            findings.extend(lineup_prompt_section::check(agent, context));
            findings.extend(lineup_role_incomplete::check(agent, context));
        }
        Subject::Context(context) => {
            findings.extend(lineup_tactic_invalid::check(context));
            findings.extend(lineup_tactic_misplaced::check(context));
        }
        Subject::Workspace(workspace) => {
            findings.extend(lineup_memory_stranded::check(workspace));
            findings.extend(lineup_override_inert::check(workspace));
            findings.extend(lineup_override_invalid::check(workspace));
            findings.extend(lineup_override_stale::check(workspace));
            findings.extend(lineup_role_exceeded::check_overrides(workspace));
            findings.extend(lineup_role_incomplete::check_overrides(workspace));
            findings.extend(lineup_tools_advisory::check(workspace));
        }
        _ => {}
    }
}
