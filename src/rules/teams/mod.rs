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
