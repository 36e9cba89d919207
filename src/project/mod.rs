//! Finds what to check, and gathers the models and the facts about files that rules need.

mod context;
mod discovery;
mod exposures;
mod local_plugins;
mod loose;
mod memory_folders;
mod outlets;
mod ownership;
mod references;
mod repositories;
mod scripts;
mod selection;
mod sessions;
mod startup;
mod workspace;

use std::path::PathBuf;

pub use context::Context;
pub use discovery::Discovered;
pub use exposures::{Certainty, Exposed};
pub use local_plugins::LocalPlugins;
pub use references::KnownServer;
pub use repositories::by_repository;
pub use scripts::{HookScript, ScriptState};
pub use selection::Selection;
pub use sessions::{CiSession, Workflows};
pub use startup::{Credential, Startup};
pub use workspace::{Workspace, opened_session, policy_session};

/// What a run was asked to look at.
#[derive(Clone, Default)]
pub struct Request {
    /// Absolute. With none, the working directory and the agents above it.
    pub paths: Vec<PathBuf>,
    /// Report on everything that is loaded, not only on what is under the paths.
    pub all_scopes: bool,
    /// Judge a named Markdown file that belongs to no scope as a project agent.
    pub adopts_files: bool,
    /// Files that git tracks, whose projects count even inside an ignored folder.
    pub tracked: Vec<PathBuf>,
}
