//! Hooks that load, but do not do their work. Their scripts are read as text, and never run.

mod code;
mod hook_approves_calls;
mod hook_cannot_block;
mod hook_input_unset;
mod hook_never_fires;
mod hook_path_relative;
mod hook_path_unquoted;
mod hook_reason_lost;
mod hook_timeout_units;
mod runs_remote_code;
mod startup_sends_credentials;
