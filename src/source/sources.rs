use std::collections::BTreeMap;
use std::io::{self, Read};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::{fmt, fs};

use super::{Failure, File, Revision, Search, git, limits, paths};

/// Where files are read from. Buffers lie over the revision, if there is one, which lies over the disk.
#[derive(Clone, Default)]
pub struct Sources {
    revision: Option<Arc<Revision>>,
    buffers: Arc<BTreeMap<PathBuf, Arc<File>>>,
    /// What is there but could not be read, which must never pass for absent.
    gaps: Arc<Mutex<BTreeMap<PathBuf, ReadError>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    /// A pipe, a socket or a device: opening one can block for ever.
    Special,
}

pub struct FolderEntry {
    pub path: PathBuf,
    /// What the entry is or leads to. A dead link has no kind.
    pub kind: Option<Kind>,
    pub is_link: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReadError {
    Missing,
    TooLarge {
        limit: u64,
    },
    NotAFile,
    DeadLink,
    FolderLoop,
    TooManyEntries,
    /// Claude Code reads it only where the disk ignores case.
    Miscased,
    /// Its text goes past a limit that Claude Code may not have.
    PastLimit(String),
    Other(String),
}

impl ReadError {
    pub fn absent_submodule() -> Self {
        Self::Other("a submodule's commit is not here; run `git submodule update --init`".to_owned())
    }
}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Self::Missing,
            _ => Self::Other(error.to_string()),
        }
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => write!(f, "it does not exist"),
            Self::TooLarge { limit } => write!(f, "it is larger than {} MiB", limit >> 20),
            Self::NotAFile => write!(f, "it is not a regular file"),
            Self::DeadLink => write!(f, "it is a link that leads nowhere, or back to itself"),
            Self::FolderLoop => write!(f, "it is a link to a folder that contains it"),
            Self::TooManyEntries => write!(f, "it holds more than {} files and folders", limits::FOLDER_ENTRIES),
            Self::Miscased => write!(f, "its name is in the wrong case, so it loads on macOS and Windows alone"),
            Self::PastLimit(reason) => write!(f, "{reason}"),
            Self::Other(reason) => write!(f, "it cannot be read: {reason}"),
        }
    }
}

impl Sources {
    pub fn at(revision: impl Into<Arc<Revision>>) -> Self {
        Self { revision: Some(revision.into()), ..Self::default() }
    }

    /// The work tree around `path`, with the files that a sparse checkout hides.
    pub fn work_tree(path: &Path) -> Result<Self, Failure> {
        match paths::repository_root(path).filter(|root| git::may_be_sparse(root)) {
            Some(root) => Ok(Revision::of_sparse_checkout(root)?.map_or_else(Self::default, Self::at)),
            None => Ok(Self::default()),
        }
    }

    pub fn revision(&self) -> Option<&Revision> {
        self.revision.as_deref()
    }

    /// The same files, with a record of gaps of its own.
    pub fn without_gaps(&self) -> Self {
        Self { gaps: Arc::default(), ..self.clone() }
    }

    pub fn gaps(&self) -> BTreeMap<PathBuf, ReadError> {
        self.gaps.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Keeps the error, unless it only says that there is nothing for Claude Code to read either.
    pub fn note_gap(&self, path: &Path, error: &ReadError) {
        if !matches!(error, ReadError::Missing | ReadError::NotAFile | ReadError::DeadLink | ReadError::FolderLoop) {
            self.gaps.lock().unwrap_or_else(PoisonError::into_inner).insert(path.to_owned(), error.clone());
        }
    }

    pub fn set_buffer(&mut self, file: Arc<File>) {
        Arc::make_mut(&mut self.buffers).insert(file.path.clone(), file);
    }

    pub fn buffer(&self, path: &Path) -> Option<&Arc<File>> {
        self.buffers.get(path)
    }

    pub fn read(&self, path: &Path) -> Result<Arc<File>, ReadError> {
        self.read_up_to(path, limits::FILE_BYTES)
    }

    pub fn read_up_to(&self, path: &Path, limit: u64) -> Result<Arc<File>, ReadError> {
        match self.buffers.get(path) {
            Some(buffer) if buffer.text.len() as u64 > limit => Err(ReadError::TooLarge { limit }),
            Some(buffer) => Ok(Arc::clone(buffer)),
            None => Ok(File::new(path, self.stored_bytes(path, limit)?)),
        }
    }

    /// A file as it is saved, whatever its encoding.
    pub fn stored_bytes(&self, path: &Path, limit: u64) -> Result<Vec<u8>, ReadError> {
        if let Some(buffer) = self.buffer(path) {
            return Ok(buffer.contents().into_bytes());
        }
        let bytes = match self.revision_of(path) {
            Some(revision) => revision.read(path, limit),
            None => disk_bytes(path, limit),
        };
        bytes.inspect_err(|error| self.note_gap(path, error))
    }

    /// What is at `path`, links followed.
    pub fn kind(&self, path: &Path) -> Option<Kind> {
        if let Some(buffer) = self.buffers_from(path).next().filter(|buffer| buffer.starts_with(path)) {
            return Some(if buffer == path { Kind::File } else { Kind::Folder });
        }
        match self.revision_of(path) {
            Some(revision) => revision.kind(path),
            None => fs::metadata(path).ok().map(|metadata| kind_of(metadata.file_type())),
        }
    }

    pub fn is_folder(&self, path: &Path) -> bool {
        self.kind(path) == Some(Kind::Folder)
    }

    /// A folder's entries, by name.
    pub fn entries(&self, folder: &Path) -> Result<Vec<FolderEntry>, ReadError> {
        let stored = match self.revision_of(folder) {
            Some(revision) => revision.entries(folder),
            None => disk_entries(folder),
        };
        let stored = stored.inspect_err(|error| self.note_gap(folder, error));
        let unsaved = self.unsaved_entries(folder);
        let mut entries = match stored {
            Err(ReadError::Missing) if !unsaved.is_empty() => Vec::new(),
            stored => stored?,
        };
        entries.extend(unsaved);
        entries.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        entries.dedup_by(|a, b| a.path.as_os_str() == b.path.as_os_str());
        Ok(entries)
    }

    /// `path` with its links resolved, for telling whether two paths are one file.
    pub fn canonical(&self, path: &Path) -> PathBuf {
        let resolved = match self.revision_of(path) {
            Some(revision) => revision.resolve(path).ok(),
            None => fs::canonicalize(path).ok(),
        };
        resolved.unwrap_or_else(|| path.to_owned())
    }

    /// Where a file would be written, which need not exist yet, if a link on the way from `base` leads elsewhere.
    pub fn behind_links(&self, path: &Path, base: &Path) -> Option<PathBuf> {
        let existing =
            path.ancestors().take_while(|level| level.starts_with(base)).find(|level| self.kind(level).is_some())?;
        let (real_base, real) = (self.canonical(base), self.canonical(existing));
        let real = real.strip_prefix(real_base).map_or_else(|_| real.clone(), |below| base.join(below));
        let target = paths::absolute(&real, path.strip_prefix(existing).ok()?);
        (target != path).then_some(target)
    }

    pub fn is_one_file(&self, path: &Path, other: &Path) -> bool {
        match self.revision_of(path) {
            Some(revision) => revision.resolve(path) == revision.resolve(other),
            // The comparison opens both, and opening a pipe would wait for ever.
            None if [path, other].iter().any(|path| !matches!(self.kind(path), Some(Kind::File | Kind::Folder))) => {
                false
            }
            None => same_file::is_same_file(path, other).unwrap_or(false),
        }
    }

    pub fn is_executable(&self, path: &Path) -> bool {
        self.revision_of(path).map_or_else(|| is_executable_on_disk(path), |revision| revision.is_executable(path))
    }

    pub fn find_folders(&self, root: &Path, search: &Search) -> Vec<PathBuf> {
        let mut found: Vec<PathBuf> = match self.revision_of(root) {
            Some(revision) => {
                let wanted =
                    revision.paths_under(root).filter(|path| search.is_wanted(path) && search.reaches(root, path));
                wanted.map(Path::to_owned).collect()
            }
            None => search.on_disk(root),
        };
        found.retain(|path| self.is_folder(path));
        found
    }

    fn revision_of(&self, path: &Path) -> Option<&Revision> {
        self.revision.as_deref().filter(|revision| path.starts_with(&revision.root))
    }

    /// The buffers in order, starting at `first`. Those in one folder are next to each other.
    fn buffers_from(&self, first: &Path) -> impl Iterator<Item = &Path> + use<'_> {
        let from_here = (Bound::Included(first), Bound::Unbounded);
        self.buffers.range::<Path, _>(from_here).map(|(buffer, _)| buffer.as_path())
    }

    /// What the buffers put in a folder. A folder among them costs one look, however many buffers it holds.
    fn unsaved_entries(&self, folder: &Path) -> Vec<FolderEntry> {
        let (mut entries, mut buffers) = (Vec::new(), self.buffers_from(folder));
        while let Some(buffer) = buffers.next() {
            let Ok(inside) = buffer.strip_prefix(folder) else { break };
            let Some(name) = inside.iter().next() else { continue };
            let path = folder.join(name);
            let kind = if inside == name { Kind::File } else { Kind::Folder };
            if kind == Kind::Folder {
                buffers = self.buffers_from(&paths::past_folder(&path));
            }
            entries.push(FolderEntry { path, kind: Some(kind), is_link: false });
        }
        entries
    }
}

pub(super) fn disk_bytes(path: &Path, limit: u64) -> Result<Vec<u8>, ReadError> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(ReadError::NotAFile);
    }
    if metadata.len() > limit {
        return Err(ReadError::TooLarge { limit });
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    // The length is not asked for twice, and a file that grows meanwhile stays bounded.
    fs::File::open(path)?.take(metadata.len()).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn disk_entries(folder: &Path) -> Result<Vec<FolderEntry>, ReadError> {
    let entries = fs::read_dir(folder)?.map(|entry| {
        let entry = entry?;
        let (path, own_type) = (entry.path(), entry.file_type()?);
        let is_link = own_type.is_symlink();
        let target = if is_link { fs::metadata(&path).ok().map(|target| target.file_type()) } else { Some(own_type) };
        Ok(FolderEntry { path, kind: target.map(kind_of), is_link })
    });
    entries.collect()
}

fn kind_of(file_type: fs::FileType) -> Kind {
    match (file_type.is_file(), file_type.is_dir()) {
        (true, _) => Kind::File,
        (_, true) => Kind::Folder,
        _ => Kind::Special,
    }
}

#[cfg(unix)]
fn is_executable_on_disk(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    fs::metadata(path).is_ok_and(|metadata| metadata.permissions().mode() & 0o111 != 0)
}

#[cfg(not(unix))]
fn is_executable_on_disk(_: &Path) -> bool {
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_of_buffers_hides_no_neighbour_with_a_longer_name() {
        let scratch = tempfile::tempdir().unwrap();
        let (mut sources, folder) = (Sources::default(), scratch.path().join("new"));
        for name in ["new/a/b/1.md", "new/a/2.md", "new/a b/1.md", "new/a.md", "new/ab/1.md", "new.md", "newer/1.md"] {
            sources.set_buffer(File::new(scratch.path().join(name), ""));
        }
        let entries = sources.entries(&folder).unwrap();
        let found: Vec<_> = entries.iter().map(|entry| (paths::name(&entry.path), entry.kind.unwrap())).collect();
        let expected = [("a", Kind::Folder), ("a b", Kind::Folder), ("a.md", Kind::File), ("ab", Kind::Folder)];
        assert_eq!(found, expected.map(|(name, kind)| (name.into(), kind)));
    }
}
