//! Whether a skill or a command loads, what it runs as, and what it may do.

pub(super) mod skill_agent_ignored;
mod skill_argument_clash;
mod skill_cannot_run;
mod skill_not_loaded;
mod skill_restricts_nothing;
mod skill_shadowed;
