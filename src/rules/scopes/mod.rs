//! Settings, plugins, and which definition wins.

mod agent_blocked;
mod agent_shadowed;
mod built_in_replaced;
mod duplicate_name;
mod flag_invalid;
mod plugin_agent_unlisted;
mod plugin_field_ignored;
mod plugin_manifest_invalid;
pub(super) mod plugin_stray_agent;
mod settings_invalid;

use super::Subject;
use crate::finding::Finding;

pub(super) fn check(subject: Subject, findings: &mut Vec<Finding>) {
    match subject {
        Subject::File(definition) => findings.extend(plugin_stray_agent::check(definition)),
        Subject::Loaded(definition, context) => {
            findings.extend(agent_shadowed::check(definition, context));
            findings.extend(built_in_replaced::check(definition, context));
            findings.extend(duplicate_name::check(definition, context));
        }
        Subject::Agent(agent, context) => {
            findings.extend(agent_blocked::check(agent, context));
            findings.extend(plugin_field_ignored::check(agent, context));
        }
        Subject::Context(context) => {
            findings.extend(plugin_agent_unlisted::check(context));
            findings.extend(plugin_manifest_invalid::check(context));
            findings.extend(settings_invalid::check(context));
        }
        Subject::Workspace(workspace) => {
            findings.extend(flag_invalid::check(workspace));
            findings.extend(plugin_manifest_invalid::check_marketplaces(workspace));
        }
    }
}
