//! GitHub workflows that run Claude Code.

mod workflow_input_ignored;
mod workflow_invalid;
mod workflow_needs_tool;
mod workflow_open_to_anyone;
