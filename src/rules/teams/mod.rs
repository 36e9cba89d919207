//! Agent teams.

mod task_dependency_broken;
mod team_config_in_project;
mod team_hook_inactive;
mod team_hook_matcher;
mod team_setting_removed;
mod team_size;
mod team_state_invalid;
mod teammate_field_ignored;
mod teammate_mode_invalid;
mod teams_flag_ineffective;

use super::Subject;
use crate::finding::Finding;

pub(super) fn check(subject: Subject, findings: &mut Vec<Finding>) {
    match subject {
        Subject::Agent(agent, context) => findings.extend(teammate_field_ignored::check(agent, context)),
        Subject::Context(context) => {
            findings.extend(team_config_in_project::check(context));
            findings.extend(team_hook_inactive::check(context));
            findings.extend(team_hook_matcher::check(context));
            findings.extend(team_setting_removed::check(context));
            findings.extend(teammate_mode_invalid::check(context));
            findings.extend(teams_flag_ineffective::check(context));
        }
        Subject::Workspace(workspace) => {
            findings.extend(task_dependency_broken::check(workspace));
            findings.extend(team_size::check(workspace));
            findings.extend(team_state_invalid::check(workspace));
        }
        _ => {}
    }
}
