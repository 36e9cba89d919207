//! Loads a repository at a revision and as it is now, and compares the two.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Comparison, Side, gaps, policy};
use crate::config::{self, Config};
use crate::host::{Environment, layout};
use crate::project::{Places, Request, Workspace};
use crate::source::{ReadError, Result, Revision, Sources, git};

impl Comparison {
    /// `find_config` gives the configuration of the working directory, on the side that it is given.
    pub fn since(
        revision: &str,
        is_staged: bool,
        environment: &Environment,
        find_config: impl Fn(&Sources) -> Result<Config>,
    ) -> Result<Self> {
        let cwd = &environment.cwd;
        let root = git::root_of(cwd)?;
        let (revision, (index, touched)) =
            rayon::join(|| Revision::open(cwd, revision), || (git::index(root), git::touched_files(root)));
        let (index, touched) = (index?, touched?);
        let revision = Arc::new(revision?.sharing_unchanged(&index, &touched));
        let old = Sources::at(Arc::clone(&revision));
        let new = if is_staged { Sources::at(Revision::staged(cwd)?) } else { Sources::work_tree(cwd)? };

        // The rest is still compared, but a policy that cannot be read may have been stricter.
        let mut broken = BTreeMap::new();
        let mut or_gap = |config: Result<Config>, folder: &Path| {
            config.unwrap_or_else(|failure| {
                let path = failure.span.map_or_else(|| folder.join(config::FILE_NAME), |span| span.path().to_owned());
                broken.insert(path, ReadError::Other(failure.message));
                Config::default()
            })
        };
        let (old_config, new_config) = (or_gap(find_config(&old), cwd), find_config(&new)?);

        let tracked: Vec<_> = index.iter().map(|listed| listed.path.clone()).collect();
        let named = |name: &str| -> BTreeSet<PathBuf> {
            let paths = revision.paths().chain(tracked.iter().map(PathBuf::as_path));
            paths.filter(|path| path.ends_with(name)).map(Path::to_owned).collect()
        };
        let folders_with = |name: &str| -> BTreeSet<PathBuf> {
            let is_excluded = |file: &Path| old_config.excludes(file, false) && new_config.excludes(file, false);
            let files = named(name).into_iter().filter(|file| !is_excluded(file));
            let folders = files.filter_map(|file| Some(file.parent()?.to_owned()));
            folders.filter(|folder| folder.starts_with(cwd) || cwd.starts_with(folder)).collect()
        };
        let (with_servers, with_policy) = (folders_with(layout::MCP_CONFIG), folders_with(config::FILE_NAME));
        let tracked_locals = tracked.iter().filter(|path| path.ends_with(layout::LOCAL_SETTINGS)).cloned().collect();
        let [old_environment, new_environment] = [named(layout::LOCAL_SETTINGS), tracked_locals]
            .map(|locals| Environment { shared_locals: Some(Arc::new(locals)), ..environment.clone() });
        let old_loader = old_config.loader(&old, &old_environment);
        let new_loader = new_config.loader(&new, &new_environment);

        // Both sides get every project that either has, so that each has a session to be compared with.
        let request = Request { tracked, ..Request::default() };
        let mut places = Places::find(&new_loader, &new_config, &request);
        let old_places = Places::find(&old_loader, &old_config, &request);
        places.projects.extend(old_places.projects.into_iter().chain(with_servers));
        places.plugin_roots.extend(old_places.plugin_roots);
        let before = Workspace::of_places(&old_loader, &old_config, &request, &places);
        let after = Workspace::of_places(&new_loader, &new_config, &request, &places);
        let mut comparison = Self::new(&Side::new(&before, &old, root), &Side::new(&after, &new, root));

        // A package's own configuration takes the place of the repository's there.
        let is_package =
            |folder: &&PathBuf| *folder != cwd && folder.starts_with(cwd) && places.projects.contains(*folder);
        for package in with_policy.iter().filter(is_package) {
            let [was, is] =
                [&old, &new].map(|sources| or_gap(Config::find(sources, package, new_config.rules), package));
            comparison.policy.extend(policy::changes(&was, &is, &after));
        }
        comparison.unreadable = broken;
        comparison.unreadable.extend(gaps::unreadable(&revision, [&old, &new], &index));
        // The process is about to end, so there is no need to free every file.
        std::mem::forget((before, after));
        Ok(comparison)
    }
}
