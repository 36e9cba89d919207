//! Finds the repositories among some paths, so that each can be judged alone.

use std::path::{Path, PathBuf};

use crate::groups::grouped;
use crate::source::paths;

/// Repositories are sought so many folders deep, as in `clones/OWNER/NAME`.
const DEEPEST: usize = 3;

/// The paths, each with the others of its repository. A folder that only holds repositories stands for all of them.
pub fn by_repository(named: &[PathBuf]) -> Vec<Vec<PathBuf>> {
    let mut all = Vec::new();
    for path in named {
        let mut inside = Vec::new();
        if paths::repository_root(path).is_none() && !path.join(crate::host::layout::CONFIG_FOLDER).is_dir() {
            add_repositories_in(path, 1, &mut inside);
        }
        if inside.is_empty() { all.push(path.clone()) } else { all.extend(inside) }
    }
    let mut groups = grouped(all, |path| paths::repository_root(path).map(Path::to_owned));
    groups.sort();
    groups.into_iter().map(|(_, paths)| paths).collect()
}

fn add_repositories_in(folder: &Path, depth: usize, found: &mut Vec<PathBuf>) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let (path, name) = (entry.path(), entry.file_name());
        if name == "node_modules" || name.as_encoded_bytes().starts_with(b".") {
            continue;
        }
        if path.join(".git").exists() {
            found.push(path);
        } else if depth < DEEPEST && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            add_repositories_in(&path, depth + 1, found);
        }
    }
}
