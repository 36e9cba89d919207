//! The Lineup pipeline.

mod lineup_memory_scope;
mod lineup_memory_stranded;
mod lineup_override_inert;
mod lineup_override_invalid;
mod lineup_override_stale;
mod lineup_prompt_section;
mod lineup_restriction_lost;
mod lineup_role_exceeded;
mod lineup_role_incomplete;
mod lineup_tactic_invalid;
mod lineup_tactic_misplaced;
mod lineup_tools_advisory;
