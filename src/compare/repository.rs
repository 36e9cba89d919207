//! Loads a repository at a revision and as it is now, and compares the two.

use sha2::Digest;
use std::collections::{BTreeMap, BTreeSet};

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::moves::{self, Moves};
use super::{Comparison, Side, gaps, policy};
use super::{Rank, Risk};
use crate::config::{self, Config};
use crate::host::SETTING_KEYS;
use crate::host::{Environment, Parsed, layout};
use crate::project::{Discovered, Request, Workspace};
use crate::source::paths;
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
        let untracked = || if is_staged { Ok(Vec::new()) } else { git::untracked_files(root) };
        let ((revision, untracked), (index, touched)) = rayon::join(
            || (Revision::open(cwd, revision), untracked()),
            || (git::index(root), git::touched_files(root)),
        );
        let (index, touched, untracked) = (index?, touched?, untracked?);
        let mut revision = Arc::new(revision?.sharing_unchanged(&index, &touched));
        let mut old = Sources::at(Arc::clone(&revision));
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
        let committed = Arc::clone(&revision);
        let present = || tracked.iter().chain(&untracked).map(PathBuf::as_path);
        let come: Vec<_> = present().filter(|path| !committed.has(path)).collect();
        let may_be_gone = |path: &&Path| !committed.is_read_from_disk(path) || is_staged;
        let gone: Vec<_> = committed.files().filter(may_be_gone).filter(|path| new.kind(path).is_none()).collect();
        let moves = Moves::find(&gone, &come, [&old, &new]);
        // A package that has moved is compared with itself, unless the policy goes by where files are.
        let packages = moves::packages(&gone, &come, [&old, &new], root);
        if !packages.is_empty() && !old_config.roles.iter().any(|role| role.goes_by_file()) {
            let is_configuration =
                |path: &Path| path.starts_with(layout::CONFIG_FOLDER) || path.starts_with(layout::MCP_CONFIG);
            revision = Arc::new(committed.with_folder_at(&packages, is_configuration));
            old = Sources::at(Arc::clone(&revision));
        }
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
        let request = Request { tracked: tracked.clone(), ..Request::default() };
        let mut places = Discovered::find(&new_loader, &new_config, &request);
        let old_places = Discovered::find(&old_loader, &old_config, &request);
        places.projects.extend(old_places.projects.into_iter().chain(with_servers));
        places.plugin_roots.extend(old_places.plugin_roots);
        places.bare_plugins.extend(
            present()
                .chain(revision.files())
                .filter_map(plugin_around)
                .filter(|plugin| plugin.starts_with(cwd))
                .map(Path::to_owned),
        );
        let after = Workspace::of_places(&new_loader, &new_config, &request, &places);
        // A document that is the same on both sides is read and parsed once.
        let mut parsed = Parsed::default();
        for document in
            after.documents().filter(|document| !is_staged && revision.is_read_from_disk(&document.file.path))
        {
            parsed.keep_as_unchanged(document);
        }
        let old_loader = old_config.loader(&old, &old_environment).reusing(&parsed);
        let before = Workspace::of_places(&old_loader, &old_config, &request, &places);
        let mut comparison = Self::new(&Side::new(&before, &old, root, &moves), &Side::new(&after, &new, root, &moves));

        // A package's own configuration takes the place of the repository's there.
        let is_package =
            |folder: &&PathBuf| *folder != cwd && folder.starts_with(cwd) && places.projects.contains(*folder);
        for package in with_policy.iter().filter(is_package) {
            let [was, is] =
                [&old, &new].map(|sources| or_gap(Config::find(sources, package, new_config.rules), package));
            comparison.policy.extend(policy::changes(&was, &is, &after));
        }
        broken.extend(gaps::unreadable(&revision, [&old, &new], &index));
        for (path, error) in broken {
            let mut rank = Rank::new(Risk::High);
            let staged = || index.iter().find(|listed| listed.path == path).map(|listed| listed.id.clone());
            let now = if is_staged { staged() } else { git::blob_id(root, &path).or_else(staged) };
            rank.digest.update(format!("{:?} {now:?}", revision.id_of(&path)));
            comparison.unreadable.insert(path, (error, rank));
        }
        // The process is about to end, so there is no need to free every file.
        std::mem::forget((before, after));
        Ok(comparison)
    }
}

/// The plugin that a file such as `hooks/hooks.json` makes of its folder.
fn plugin_around(file: &Path) -> Option<&Path> {
    let mark = SETTING_KEYS
        .plugin_marks
        .iter()
        .find(|mark| file.as_os_str().as_encoded_bytes().ends_with(b".json") && file.ends_with(mark))?;
    let plugin = file.ancestors().nth(mark.split('/').count())?;
    // Other tools keep files of these names in hidden folders of their own.
    (!paths::name(plugin).starts_with('.')).then_some(plugin)
}
