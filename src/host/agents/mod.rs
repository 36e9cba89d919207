//! Agents. A document becomes a [`Definition`], and under a session's settings that becomes an [`Agent`].

mod agent;
mod definition;
mod flag;
mod folder;
pub mod memory;
pub mod model_name;
mod runs_on;
pub mod tool_list;
pub mod tool_name;
mod tools;

pub use agent::{Agent, DEFAULT_MODE, ModelCause};
pub use definition::{Definition, Skip};
pub use flag::FlagAgents;
pub use folder::{BUILT_INS, Folder, Unread, UnreadReason};
pub use memory::MemoryScope;
pub use model_name::ModelName;
pub use runs_on::{DEFAULT_MODEL, models_by_agent};
pub use tool_list::{ToolEntry, ToolList};
pub use tool_name::{Mistake, Punctuation, ToolName};
pub use tools::{Cause, Fate, Grant, Tools};
