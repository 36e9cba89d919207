//! What a command line can do. Nothing here knows about Claude Code, and nothing is ever run.
//!
//! `programs.toml` describes each program once. [`Usage`] looks a command or a rule's pattern up in that table: for
//! `uv run pytest *` it finds `pytest` behind the runner, with free arguments, so the caller can run any code. [`Code`]
//! follows a command into the files that it runs: for `sh check.sh` that is the script, and whatever the script runs.
//! A program that the table does not describe has every power.

mod code;
mod mentions;
mod nested;
mod remote;
mod table;
mod tasks;
mod usage;

pub use code::{Code, CodeSearch, has_code_name};
pub use nested::{MOST_SHELLS, nested_scripts, scripts_after_flags};
pub use remote::RemoteCode;
pub use table::{LoadedFile, PROGRAMS, Power, Program, unversioned};
pub use tasks::{has_recipes, is_unknown_task, recipes, task_lines};
pub use usage::{Ending, Usage};
