//! What an agent holds, against what it lists.

mod deny_ineffective;
mod deny_removes_whole_tool;
pub(super) mod edits;
pub(super) mod entries;
pub(super) mod permission_bypass;
mod prompt_needs_tool;
mod prompt_orders_retired_tool;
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
pub(super) mod tools_resolve_to_nothing;
