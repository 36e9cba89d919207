//! What one file says of another: hooks, skills, MCP servers and agents.

mod agent_unknown;
mod description_budget;
mod hook_invalid;
mod hook_script_missing;
mod mcp_entry_invalid;
mod mcp_server_unknown;
mod servers;
mod skill_not_preloadable;
mod skill_unknown;

use super::Subject;
use crate::finding::Finding;

pub(super) fn check(subject: Subject, findings: &mut Vec<Finding>) {
    match subject {
        Subject::File(definition) => findings.extend(hook_invalid::check(definition)),
        Subject::Agent(agent, context) => {
            findings.extend(agent_unknown::check(agent, context));
            findings.extend(mcp_entry_invalid::check(agent, context));
            findings.extend(mcp_server_unknown::check(agent, context));
            findings.extend(skill_not_preloadable::check(agent, context));
            findings.extend(skill_unknown::check(agent, context));
        }
        Subject::Context(context) => {
            findings.extend(agent_unknown::check_settings_and_hooks(context));
            findings.extend(description_budget::check(context));
            findings.extend(hook_invalid::check_settings_and_plugins(context));
            findings.extend(hook_script_missing::check(context));
        }
        _ => {}
    }
}
