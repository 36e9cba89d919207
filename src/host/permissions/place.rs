use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;

use super::Access;
use crate::host::layout;
use crate::source::{git, paths};

/// The folders that a session's paths and patterns hang from.
#[derive(Clone)]
pub struct Place {
    pub cwd: PathBuf,
    pub home: PathBuf,
    pub user_dir: PathBuf,
    /// Whether each path that was asked about is a link. A search for routes asks about the same ones many times.
    links: Arc<Mutex<HashMap<OsString, bool>>>,
}

impl Place {
    pub fn moved_to(&self, cwd: &Path) -> Self {
        Self { cwd: cwd.to_owned(), ..self.clone() }
    }

    pub fn new(cwd: &Path, home: Option<&Path>, user_dir: Option<PathBuf>) -> Self {
        // Without a home folder, `~` is still a place outside the project.
        let home = home.map_or_else(|| paths::absolute(cwd, "/~"), Path::to_owned);
        Self {
            cwd: cwd.to_owned(),
            user_dir: user_dir.unwrap_or_else(|| layout::config_folder(&home)),
            home,
            links: Arc::default(),
        }
    }

    /// The same place in the worktree of this project that `cwd` is in, if it is in one.
    pub fn in_worktree(&self, cwd: &Path) -> Option<Self> {
        let worktrees = layout::config_folder(&self.cwd).join(layout::WORKTREES);
        let of_claude_code = || Some(worktrees.join(cwd.strip_prefix(&worktrees).ok()?.iter().next()?));
        let of_git = || {
            let (root, worktree) = (paths::repository_root(&self.cwd)?, paths::repository_root(cwd)?);
            if root == worktree || git::common_folder(root)? != git::common_folder(worktree)? {
                return None;
            }
            Some(worktree.join(self.cwd.strip_prefix(root).ok()?))
        };
        Some(Self { cwd: of_git().or_else(of_claude_code)?, ..self.clone() })
    }

    /// A path as a call or a setting writes it. Links are left alone.
    pub fn resolve(&self, written: &str) -> PathBuf {
        paths::absolute(&self.cwd, self.expand_tilde(written))
    }

    /// Where a path really leads, if that is elsewhere. A link above the project or the home folder does not count.
    pub fn through_links(&self, path: &Path) -> Option<PathBuf> {
        let base = [&self.cwd, &self.home].into_iter().find(|base| path.starts_with(base));
        let mut levels = path.ancestors().take_while(|level| base.is_none_or(|base| level != base));
        let mut links = self.links.lock().unwrap_or_else(PoisonError::into_inner);
        if levels.any(|level| *links.entry(level.into()).or_insert_with(|| level.is_symlink())) {
            paths::real(path)
        } else {
            None
        }
    }

    pub fn expand_tilde(&self, written: &str) -> PathBuf {
        Path::new(written).strip_prefix("~").map_or_else(|_| paths::native(written), |rest| self.home.join(rest))
    }

    /// The text of a rule about one file.
    pub fn rule_for(&self, access: Access, path: &Path) -> String {
        match self.write(path) {
            written if written.starts_with('~') => format!("{access}({written})"),
            _ if path.starts_with(&self.cwd) => format!("{access}(./{})", paths::display(&self.cwd, path)),
            _ => format!("{access}(/{})", paths::posix_text(path)),
        }
    }

    /// The shortest way to write a path in a call.
    pub fn write(&self, path: &Path) -> String {
        match path.starts_with(&self.home) && !path.starts_with(&self.cwd) {
            true => format!("~/{}", paths::display(&self.home, path)),
            false => paths::display(&self.cwd, path),
        }
    }
}
