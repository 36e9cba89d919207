use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Request;
use crate::config::Config;
use crate::host::{Loader, MANIFEST_FOLDER};
use crate::source::Search;

const MARKERS: [&str; 3] = [".claude", ".lineup", MANIFEST_FOLDER];
const SEARCH: Search = Search {
    names: &MARKERS,
    pruned: &[
        "node_modules",
        ".claude/worktrees",
        ".claude/agents",
        ".claude/agent-memory",
        ".claude/agent-memory-local",
    ],
};

/// The folders that a request leads to.
#[derive(Default)]
pub struct Places {
    /// Where the scopes that belong to no project are judged.
    pub primary: PathBuf,
    /// Each is resolved as if Claude Code started there.
    pub projects: BTreeSet<PathBuf>,
    /// The roots of plugins and marketplaces.
    pub plugin_roots: BTreeSet<PathBuf>,
}

impl Places {
    pub fn find(loader: &Loader, config: &Config, request: &Request) -> Self {
        let (sources, cwd) = (loader.sources, &loader.environment.cwd);
        let paths = if request.paths.is_empty() { std::slice::from_ref(cwd) } else { &request.paths };
        let mut places = Self::default();
        let mut enclosing = BTreeSet::new();
        for path in paths {
            let is_folder = sources.is_folder(path);
            let folder = if is_folder { path } else { path.parent().unwrap_or(path) };
            enclosing.extend(loader.projects_around(folder));
            path.ancestors().find(|own| SEARCH.is_wanted(own)).inspect(|marker| places.add(marker));
            if is_folder {
                let user_dir = loader.environment.user_dir();
                let is_installed = |marker: &Path| {
                    user_dir.as_ref().is_some_and(|own| marker.starts_with(own) && !path.starts_with(own))
                };
                let found = sources.find_folders(path, &SEARCH);
                found
                    .iter()
                    .filter(|own| !config.excludes(own, true) && !is_installed(own))
                    .for_each(|own| places.add(own));
                let tracked =
                    request.tracked.iter().filter_map(|file| file.ancestors().find(|own| SEARCH.is_wanted(own)));
                tracked.filter(|marker| SEARCH.reaches(path, marker)).for_each(|marker| places.add(marker));
            }
        }
        let around = enclosing.into_iter().flat_map(|folder| MARKERS.map(|marker| folder.join(marker)));
        around.filter(|marker| sources.is_folder(marker)).for_each(|marker| places.add(&marker));

        places.primary = match request.paths.first() {
            None => cwd.clone(),
            Some(first) => {
                let nearest = first.ancestors().find(|folder| places.projects.contains(*folder));
                nearest.or_else(|| first.ancestors().find(|folder| sources.is_folder(folder))).unwrap_or(cwd).to_owned()
            }
        };
        places.projects.insert(places.primary.clone());
        places.projects.extend(config.root().filter(|_| !config.agent_dirs.is_empty()).map(Path::to_owned));
        places
    }

    fn add(&mut self, marker: &Path) {
        let places = if marker.ends_with(MANIFEST_FOLDER) { &mut self.plugin_roots } else { &mut self.projects };
        places.extend(marker.parent().map(Path::to_owned));
    }
}
