use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::CATALOG;
use crate::host::layout;
use crate::source::{File, git, paths};

/// How Claude Code would be started: the machine, and the flags.
#[derive(Clone, Default)]
pub struct Environment {
    pub cwd: PathBuf,
    pub home: Option<PathBuf>,
    pub variables: Arc<BTreeMap<String, String>>,
    /// Read nothing personal: no managed or user files, no untracked `settings.local.json` and no variables.
    pub isolated: bool,
    pub managed_dir: Option<PathBuf>,
    pub agents: Option<Arc<File>>,
    pub plugin_dirs: Vec<PathBuf>,
    pub add_dirs: Vec<PathBuf>,

    /// The `settings.local.json` files that git tracks, if they are known. Those are read even in isolation.
    pub shared_locals: Option<Arc<BTreeSet<PathBuf>>>,
}

impl Environment {
    pub fn isolate(&self) -> Self {
        Self { isolated: true, ..self.clone() }
    }

    pub fn is_shared(&self, local_settings: &Path) -> bool {
        match &self.shared_locals {
            Some(shared) => shared.contains(local_settings),
            None => local_settings.is_file() && git::tracks(local_settings),
        }
    }

    pub fn personal_home(&self) -> Option<&PathBuf> {
        if self.isolated { None } else { self.home.as_ref() }
    }

    /// `~/.claude`, or where it was moved to.
    pub fn user_dir(&self) -> Option<PathBuf> {
        match self.variables.get(&CATALOG.variables.config_dir).filter(|moved| !moved.is_empty() && !self.isolated) {
            Some(moved) => Some(paths::absolute(&self.cwd, moved)),
            None => self.personal_home().map(|home| layout::config_folder(home)),
        }
    }

    pub fn managed_folder(&self) -> Option<PathBuf> {
        if self.isolated || self.managed_dir.is_some() {
            return self.managed_dir.clone();
        }
        let folders = &CATALOG.loading.managed_folders;
        folders.get(std::env::consts::OS).or(folders.get("linux")).map(PathBuf::from)
    }

    /// The variables that Claude Code would see.
    pub fn session_variables(&self) -> Arc<BTreeMap<String, String>> {
        if self.isolated { Arc::default() } else { Arc::clone(&self.variables) }
    }
}
