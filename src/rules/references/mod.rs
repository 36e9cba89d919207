//! What one file says of another: hooks, skills, MCP servers and agents.

pub(super) mod agent_names;
mod agent_unknown;
mod description_budget;
mod hook_invalid;
mod hook_script_missing;
mod linked_file_missing;
mod mcp_entry_invalid;
mod mcp_server_unknown;
mod servers;
mod skill_not_preloadable;
mod skill_unknown;
