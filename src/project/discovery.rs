use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Request;
use crate::config::Config;
use crate::host::Loader;
use crate::host::layout;
use crate::host::workflows::Workflow;
use crate::source::Search;

const MARKERS: [&str; 3] = [layout::CONFIG_FOLDER, ".lineup", layout::MANIFEST_FOLDER];
const SEARCH: Search = Search { names: &MARKERS, is_pruned };

/// The folders that a request leads to.
#[derive(Default)]
pub struct Discovered {
    /// Where the scopes that belong to no project are judged.
    pub primary: PathBuf,
    /// Each is resolved as if Claude Code started there.
    pub projects: BTreeSet<PathBuf>,
    /// The roots of plugins and marketplaces.
    pub plugin_roots: BTreeSet<PathBuf>,
    /// Folders that are taken for plugins, with or without a manifest.
    pub bare_plugins: BTreeSet<PathBuf>,
}

impl Discovered {
    pub fn find(loader: &Loader, config: &Config, request: &Request) -> Self {
        let (sources, cwd) = (loader.sources, &loader.environment.cwd);
        let paths = if request.paths.is_empty() { std::slice::from_ref(cwd) } else { &request.paths };
        let mut places = Self::default();
        let mut enclosing = BTreeSet::new();
        for path in paths {
            let is_folder = sources.is_folder(path);
            let folder = if is_folder { path } else { path.parent().unwrap_or(path) };
            enclosing.extend(loader.projects_around(folder));
            path.ancestors().find(|folder| SEARCH.is_wanted(folder)).inspect(|marker| places.add(marker));
            places.projects.extend(Workflow::repository_of(path).map(Path::to_owned));
            if is_folder {
                places.projects.extend(sources.is_folder(&path.join(layout::WORKFLOWS)).then(|| path.clone()));
                let user_dir = loader.environment.user_dir();
                let is_installed = |marker: &Path| {
                    user_dir
                        .as_ref()
                        .is_some_and(|user_dir| marker.starts_with(user_dir) && !path.starts_with(user_dir))
                };
                let found = sources.find_folders(path, &SEARCH);
                found
                    .iter()
                    .filter(|marker| !config.excludes(marker, true) && !is_installed(marker))
                    .for_each(|marker| places.add(marker));
                let tracked =
                    request.tracked.iter().filter_map(|file| file.ancestors().find(|folder| SEARCH.is_wanted(folder)));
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
        if !config.agent_dirs.is_empty() {
            places.projects.extend(config.root().map(Path::to_owned));
        }
        places
    }

    fn add(&mut self, marker: &Path) {
        let places =
            if marker.ends_with(layout::MANIFEST_FOLDER) { &mut self.plugin_roots } else { &mut self.projects };
        places.extend(marker.parent().map(Path::to_owned));
    }
}

fn is_pruned(folder: &Path) -> bool {
    let is_leaf = layout::LEAF_FOLDERS.iter().any(|name| folder.ends_with(name));
    folder.ends_with("node_modules")
        || (is_leaf && folder.parent().is_some_and(|parent| parent.ends_with(layout::CONFIG_FOLDER)))
}
