use std::ffi::OsString;
use std::path::Path;

use foldhash::HashSet;

use super::Request;
use crate::config::Config;
use crate::host::layout;
use crate::host::{Environment, Loader};

/// The files that a run reports on. Far more may be loaded.
pub struct Selection<'a> {
    roots: HashSet<OsString>,
    everything: bool,
    pub config: &'a Config,
}

impl<'a> Selection<'a> {
    pub(super) fn new(loader: &Loader, config: &'a Config, request: &Request) -> Self {
        let Environment { cwd, managed_dir, agents, plugin_dirs, add_dirs, .. } = loader.environment;
        let mut roots = request.paths.clone();
        if roots.is_empty() {
            roots.extend(loader.projects_around(cwd).into_iter().map(layout::agents_folder));
            roots.push(cwd.clone());
        }
        roots.extend(plugin_dirs.iter().chain(add_dirs).chain(managed_dir).cloned());
        // Expectations and requirements are about every file, so their findings show whichever are named.
        roots.extend(config.files().cloned());
        roots.extend(agents.as_ref().map(|file| file.path.clone()));
        Self { roots: roots.into_iter().map(OsString::from).collect(), everything: request.all_scopes, config }
    }

    pub fn covers(&self, path: &Path) -> bool {
        let is_named = || path.ancestors().any(|folder| self.roots.contains(folder.as_os_str()));
        ((self.everything && path.is_absolute()) || is_named()) && !self.config.excludes(path, false)
    }
}
