//! What a report was made with, so that it can serve as evidence.

use std::path::Path;

use serde::Serialize;

use crate::config::Config;
use crate::host::CATALOG;
use crate::source::{git, paths};

#[derive(Clone, Serialize)]
pub struct About {
    tool: &'static str,
    /// The version of Claude Code that the catalog models.
    claude_code: &'static str,
    commit: Option<String>,
    config_digest: Option<String>,
}

impl About {
    /// For a report on many repositories, each of which has a commit and a policy of its own.
    pub fn program() -> Self {
        Self { tool: env!("CARGO_PKG_VERSION"), claude_code: &CATALOG.checked_on, commit: None, config_digest: None }
    }

    pub fn of(folder: &Path, config: &Config) -> Self {
        Self {
            commit: paths::repository_root(folder).and_then(git::head),
            config_digest: config.digest(),
            ..Self::program()
        }
    }
}
