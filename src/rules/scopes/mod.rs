//! Settings, plugins, and which definition wins.

mod agent_blocked;
mod agent_shadowed;
mod built_in_replaced;
mod duplicate_name;
mod flag_invalid;
mod main_agent_field_ignored;
mod plugin_agent_unlisted;
mod plugin_field_ignored;
mod plugin_manifest_invalid;
pub(super) mod plugin_stray_agent;
mod settings_invalid;
