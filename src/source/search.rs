//! Searches a tree for folders by name. Files are never looked at, which is what makes it quicker than listing them.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use ignore::gitignore::Gitignore;
use rayon::prelude::*;

use super::paths;

/// A folder that is this deep is not a project's.
const DEEPEST: usize = 200;

/// Which folders to find, and which not to enter.
pub struct Search<'a> {
    /// A folder of one of these names is found even if git ignores it, but not inside another that git ignores.
    pub names: &'a [&'a str],
    /// Whether a folder is not to be entered.
    pub is_pruned: fn(&Path) -> bool,
}

/// A `.gitignore`, and those above it. Personal ignore files would make the result differ between machines.
struct Ignores<'a> {
    file: PathBuf,
    rules: OnceLock<Gitignore>,
    outer: Option<&'a Ignores<'a>>,
}

impl Search<'_> {
    pub fn is_wanted(&self, path: &Path) -> bool {
        path.file_name().is_some_and(|found| self.names.iter().any(|name| found.eq_ignore_ascii_case(name)))
    }

    /// Whether `path` is under `root`, and not inside a pruned folder there.
    pub fn reaches(&self, root: &Path, path: &Path) -> bool {
        path.starts_with(root)
            && !path.ancestors().take_while(|folder| *folder != root).any(|folder| (self.is_pruned)(folder))
    }

    pub(super) fn on_disk(&self, root: &Path) -> Vec<PathBuf> {
        let repository = paths::repository_root(root).unwrap_or(root);
        let above: Vec<_> = root.ancestors().skip(1).take_while(|folder| folder.starts_with(repository)).collect();
        self.descend_to(root, &above, None)
    }

    fn descend_to(&self, root: &Path, above: &[&Path], outer: Option<&Ignores>) -> Vec<PathBuf> {
        match above.split_last() {
            Some((top, rest)) => self.descend_to(root, rest, Some(&Ignores::new(top, outer))),
            None => self.walk(root, outer, 0),
        }
    }

    fn walk(&self, folder: &Path, mut outer: Option<&Ignores>, depth: usize) -> Vec<PathBuf> {
        let (mut found, mut children, mut here) = (Vec::new(), Vec::new(), None);
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let name = entry.file_name();
            if name == ".gitignore" {
                here = Some(folder);
            } else if name == ".git" {
                outer = None;
            } else if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                children.push(entry.path());
            }
            found.extend(self.is_wanted(name.as_ref()).then(|| entry.path()));
        }
        let here = here.map(|folder| Ignores::new(folder, outer));
        let ignores = here.as_ref().or(outer);
        children.retain(|child| {
            depth < DEEPEST
                && !(self.is_pruned)(child)
                && (self.is_wanted(child) || !ignores.is_some_and(|ignores| ignores.cover(child)))
        });
        found.par_extend(children.par_iter().flat_map_iter(|child| self.walk(child, ignores, depth + 1)));
        found
    }
}

impl<'a> Ignores<'a> {
    fn new(folder: &Path, outer: Option<&'a Ignores<'a>>) -> Self {
        Self { file: folder.join(".gitignore"), rules: OnceLock::new(), outer }
    }

    fn cover(&self, folder: &Path) -> bool {
        let rules = self
            .rules
            .get_or_init(|| if self.file.is_file() { Gitignore::new(&self.file).0 } else { Gitignore::empty() });
        let verdict = rules.matched(folder, true);
        if verdict.is_none() { self.outer.is_some_and(|outer| outer.cover(folder)) } else { verdict.is_ignore() }
    }
}
