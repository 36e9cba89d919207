//! Permission rules, modes, and the keys and files that are meant to hold them.

mod allow_reaches_further;
mod allow_runs_anything;
mod api_redirected;
mod auto_defaults_dropped;
mod config_misplaced;
mod deny_bypassable;
mod judged;
mod mcp_config_invalid;
mod permission_mode_ignored;
mod permission_rule_misses;
mod permission_rule_redundant;
mod permission_rule_shadowed;
mod permission_rule_void;
mod sandbox_ineffective;
mod secret_in_config;
mod variable_not_expanded;
