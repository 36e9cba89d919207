//! The questions that lineup-lint asks of git. None of them changes the repository.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use foldhash::HashSet;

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
    output_of(command(folder).args(arguments))
}

fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().map_err(|error| {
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

/// The commit that is checked out, if there is one.
pub fn head(root: &Path) -> Option<String> {
    run(root, &["rev-parse", "--verify", "--quiet", "HEAD"])
        .ok()
        .map(|id| String::from_utf8_lossy(&id).trim().to_owned())
}

/// Whether git leaves a file out of commits. A file that it tracks is not ignored, whatever the patterns say.
pub fn ignores(file: &Path) -> bool {
    let name = format!("./{}", paths::name(file));
    file.parent()
        .is_some_and(|folder| run(folder, &["--no-literal-pathspecs", "check-ignore", "--quiet", "--", &name]).is_ok())
}

/// Any of them may hold a password.
pub fn remote_urls(folder: &Path) -> Vec<String> {
    let listed = run(folder, &["config", "--local", "--get-regexp", r"^remote\..*\.url$"]).unwrap_or_default();
    String::from_utf8_lossy(&listed).lines().filter_map(|line| Some(line.split_once(' ')?.1.to_owned())).collect()
}

/// The id of the commit that `name` stands for. Before the first commit, `HEAD` is the empty tree.
pub fn commit(root: &Path, name: &str) -> Result<String> {
    let resolve = |name: &str| run(root, &["rev-parse", "--verify", "--quiet", "--end-of-options", name]);
    let text = |id: Vec<u8>| String::from_utf8_lossy(&id).trim().to_owned();
    if let Ok(id) = resolve(&format!("{name}^{{commit}}")) {
        return Ok(text(id));
    }
    let is_shallow = run(root, &["rev-parse", "--is-shallow-repository"])?.starts_with(b"true");
    if name == "HEAD" && resolve(name).is_err() && run(root, &["symbolic-ref", "--quiet", name]).is_ok() {
        return run(root, &["hash-object", "-t", "tree", "--stdin"]).map(text);
    }
    Err(Failure::new(format!("git knows no revision {}", code(name))).help(if is_shallow {
        "this clone is shallow: run `git fetch --unshallow`, or set `fetch-depth: 0` in actions/checkout"
    } else {
        "name a commit, branch or tag that `git log` accepts; a remote one needs `git fetch` first"
    }))
}

/// A file or a submodule of a commit or of the index.
pub struct GitEntry {
    pub path: PathBuf,
    pub(super) mode: String,
    pub id: String,
    /// A sparse checkout leaves it out.
    pub(super) is_skipped: bool,
    /// Git notices when it changes on the disk.
    pub(super) is_watched: bool,
}

impl GitEntry {
    pub fn is_submodule(&self) -> bool {
        self.mode == "160000"
    }

    pub fn is_checked_out(&self) -> bool {
        self.path.join(".git").exists()
    }
}

pub(super) fn tree(root: &Path, commit: &str) -> Result<Vec<GitEntry>> {
    let output = run(root, &["ls-tree", "-r", "-z", "--full-tree", commit])?;
    Ok(listing(root, &output, |[mode, _kind, id]| (mode, id, "")))
}

pub fn index(root: &Path) -> Result<Vec<GitEntry>> {
    let output = output_of(with_index(root).args(["ls-files", "--stage", "-v", "-z"]))?;
    Ok(listing(root, &output, |[tag, mode, id]| (mode, id, tag)))
}

/// `read` picks the mode, the id and the status tag from a record's first three words.
fn listing(root: &Path, output: &[u8], read: fn([&str; 3]) -> (&str, &str, &str)) -> Vec<GitEntry> {
    let records = output.split(|&byte| byte == 0).filter_map(|record| {
        let tab = memchr::memchr(b'\t', record)?;
        let mut words = str::from_utf8(&record[..tab]).ok()?.split(' ');
        let (mode, id, tag) = read([words.next()?, words.next()?, words.next()?]);
        Some(GitEntry {
            path: root.join(path_from(&record[tab + 1..])),
            mode: mode.into(),
            id: id.into(),
            is_skipped: tag.eq_ignore_ascii_case("S"),
            is_watched: tag == "H",
        })
    });
    records.collect()
}

/// The tracked files that may differ on the disk from the index.
pub fn touched_files(root: &Path) -> Result<HashSet<PathBuf>> {
    let output = output_of(with_index(root).args(["diff-files", "--name-only", "--ignore-submodules", "-z"]))?;
    Ok(paths_in(root, &output).into_iter().collect())
}

/// `git commit --all` shows its hooks an index of its own.
fn with_index(root: &Path) -> Command {
    let mut command = command(root);
    command.envs(std::env::var_os("GIT_INDEX_FILE").map(|file| ("GIT_INDEX_FILE", file)));
    command
}

/// Told without running git, which would double the time of a small check.
pub(super) fn may_be_sparse(root: &Path) -> bool {
    own_folder(root).join("info/sparse-checkout").exists()
}

/// The folder that all worktrees of a repository share.
pub fn common_folder(root: &Path) -> Option<PathBuf> {
    let folder = own_folder(root);
    let common = std::fs::read_to_string(folder.join("commondir")).unwrap_or_default();
    folder.join(common.trim()).canonicalize().ok()
}

fn own_folder(root: &Path) -> PathBuf {
    let link = std::fs::read_to_string(root.join(".git")).unwrap_or_default();
    root.join(link.strip_prefix("gitdir:").map_or(".git", str::trim))
}

/// The id that the file on the disk would have as a blob.
pub fn blob_id(root: &Path, file: &Path) -> Option<String> {
    let id = output_of(command(root).args(["hash-object", "--no-filters", "--"]).arg(file)).ok()?;
    Some(String::from_utf8_lossy(&id).trim().to_owned())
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

/// The files that `git add` would take, and that are not in the index.
pub fn untracked_files(root: &Path) -> Result<Vec<PathBuf>> {
    Ok(paths_in(root, &run(root, &["ls-files", "-z", "--others", "--exclude-standard"])?))
}

/// Whether git takes no notice of the run bit on the disk.
pub fn ignores_run_bits(root: &Path) -> bool {
    run(root, &["config", "--bool", "core.fileMode"]).is_ok_and(|value| value.starts_with(b"false"))
}

/// Whether the index has a file with its run bit.
pub fn is_executable_in_index(root: &Path, file: &Path) -> bool {
    output_of(with_index(root).args(["ls-files", "--stage", "--"]).arg(file))
        .is_ok_and(|listed| listed.starts_with(b"100755"))
}

/// Whether git turns a file's CRLF into LF when it is added.
pub fn converts_line_ends(root: &Path, file: &Path) -> bool {
    let listed = output_of(with_index(root).args(["ls-files", "--eol", "--"]).arg(file)).unwrap_or_default();
    let listed = String::from_utf8_lossy(&listed);
    let by_setting = || {
        run(root, &["config", "core.autocrlf"])
            .is_ok_and(|value| value.starts_with(b"true") || value.starts_with(b"input"))
    };
    listed.starts_with("i/lf") && !listed.contains("attr/-text") && (listed.contains("attr/text") || by_setting())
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
