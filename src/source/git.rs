//! The questions that lineup-lint asks of git. None of them changes the repository.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::{Failure, Result, paths};
use crate::text::code;

pub(super) fn command(folder: &Path) -> Command {
    let mut command = Command::new("git");
    // A file system monitor is a program that the repository's configuration names.
    command.current_dir(folder).args(["-c", "core.fsmonitor=false", "--literal-pathspecs"]).stdin(Stdio::null());
    // Inside a git hook these describe one repository, and `folder` may be in another.
    command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    command
}

pub(super) fn run(folder: &Path, arguments: &[&str]) -> Result<Vec<u8>> {
    let output = command(folder).args(arguments).output().map_err(|error| {
        Failure::new(format!("cannot run git: {error}")).help("install git, and put it on the PATH")
    })?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    Err(Failure::new(format!("git failed: {}", String::from_utf8_lossy(&output.stderr).trim())))
}

/// The root of the repository around `path`.
pub fn root_of(path: &Path) -> Result<&Path> {
    paths::repository_root(path).ok_or_else(|| {
        Failure::new(format!("{} is not in a git repository", path.display()))
            .help("a revision is read from git: run this inside a repository that has a commit")
    })
}

/// The id of the commit that `name` stands for.
pub fn commit(root: &Path, name: &str) -> Result<String> {
    let is_shallow = run(root, &["rev-parse", "--is-shallow-repository"])?.starts_with(b"true");
    let id = run(root, &["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")]);
    id.map(|id| String::from_utf8_lossy(&id).trim().to_owned()).map_err(|_| {
        Failure::new(format!("git knows no revision {}", code(name))).help(if is_shallow {
            "this clone is shallow: run `git fetch --unshallow`, or set `fetch-depth: 0` in actions/checkout"
        } else {
            "name a commit, branch or tag that `git log` accepts; a remote one needs `git fetch` first"
        })
    })
}

pub fn tracks(file: &Path) -> bool {
    file.parent().is_some_and(|folder| {
        run(folder, &["ls-files", "--", &paths::name(file)]).is_ok_and(|listed| !listed.is_empty())
    })
}

pub fn tracked_files(folder: &Path) -> Result<Vec<PathBuf>> {
    Ok(paths_in(folder, &run(folder, &["ls-files", "-z"])?))
}

/// The files under `folder` that are committed, or that `git add` would take.
pub fn unignored_files(folder: &Path) -> Result<Vec<PathBuf>> {
    Ok(paths_in(folder, &run(folder, &["ls-files", "-z", "--cached", "--others", "--exclude-standard"])?))
}

/// Files that were moved since `commit`, old path first.
pub fn renames(root: &Path, commit: &str) -> Result<Vec<(PathBuf, PathBuf)>> {
    let output = run(root, &["diff-index", "--cached", "-M", "--diff-filter=R", "--name-status", "-z", commit, "--"])?;
    Ok(paths_in(root, &output).as_chunks().0.iter().map(|[_status, old, new]| (old.clone(), new.clone())).collect())
}

fn paths_in(folder: &Path, output: &[u8]) -> Vec<PathBuf> {
    output.split(|&byte| byte == 0).filter(|name| !name.is_empty()).map(|name| folder.join(path_from(name))).collect()
}

#[cfg(unix)]
pub(super) fn path_from(bytes: &[u8]) -> PathBuf {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

#[cfg(not(unix))]
pub(super) fn path_from(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).as_ref().into()
}
