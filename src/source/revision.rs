use std::collections::BTreeMap;
use std::sync::OnceLock;

use std::ops::Bound;
use std::path::{Component, Path, PathBuf};

use std::sync::{Arc, Mutex, PoisonError};

use foldhash::{HashMap, HashSet};

use super::blobs::BlobReader;
use super::case;
use super::git::GitEntry;
use super::sources::{FolderEntry, disk_bytes};
use super::{Kind, ReadError, Result, Sources, git, limits};

/// The files of a commit or of the index, at the paths that they would have in the work tree. Nothing is checked out.
pub struct Revision {
    pub root: PathBuf,
    /// Empty for the index.
    pub commit: String,
    objects: BTreeMap<PathBuf, Object>,
    /// One for the repository, and one for each submodule that is read from.
    readers: Mutex<HashMap<Arc<Path>, BlobReader>>,
    /// Where the work tree's disk ignores case, the revision does too. Each path is under its lower case.
    by_lower_case: OnceLock<HashMap<String, PathBuf>>,
}

#[derive(Clone)]
struct Object {
    mode: EntryMode,
    /// `None` for a file that is read from the disk.
    id: Option<String>,
    repository: Arc<Path>,
}

#[derive(Clone, Copy, PartialEq)]
enum EntryMode {
    File,
    Executable,
    Link,
    Folder,
    /// A submodule whose commit is not here.
    Absent,
}

impl Revision {
    /// Opens `name` in the repository around `path`.
    pub fn open(path: &Path, name: &str) -> Result<Self> {
        let root = git::root_of(path)?;
        let commit = git::commit(root, name)?;
        let listing = git::tree(root, &commit)?;
        Ok(Self { commit, ..Self::of(root, listing) })
    }

    /// Reads from the disk each file that git knows to be the same there, which is many times as quick.
    pub fn sharing_unchanged(mut self, index: &[GitEntry], changed: &HashSet<PathBuf>) -> Self {
        for listed in index.iter().filter(|listed| listed.is_watched && !changed.contains(&listed.path)) {
            if let Some(object) =
                self.objects.get_mut(&listed.path).filter(|object| object.id.as_ref() == Some(&listed.id))
            {
                object.id.take_if(|_| matches!(object.mode, EntryMode::File | EntryMode::Executable));
            }
        }
        self
    }

    /// The same, had each first folder been at the second. What `is_taken` picks is no longer at its old place.
    pub fn with_folder_at(&self, moves: &[[PathBuf; 2]], is_taken: impl Fn(&Path) -> bool) -> Self {
        let mut moved = Self {
            root: self.root.clone(),
            commit: self.commit.clone(),
            objects: self.objects.clone(),
            readers: Mutex::default(),
            by_lower_case: OnceLock::new(),
        };
        for [from, to] in moves {
            for (path, object) in self.objects.iter().filter(|(path, _)| path.starts_with(from)) {
                let rest = path.strip_prefix(from).unwrap_or(path);
                if is_taken(rest) {
                    moved.objects.remove(path);
                }
                if object.id.is_some() && !self.objects.contains_key(&to.join(rest)) {
                    moved.insert(to.join(rest), object.clone());
                }
            }
        }
        moved
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.objects
            .iter()
            .filter(|(_, object)| !matches!(object.mode, EntryMode::Folder | EntryMode::Absent))
            .map(|(path, _)| path.as_path())
    }

    pub fn has(&self, path: &Path) -> bool {
        self.objects.contains_key(path)
    }

    /// What a commit would hold, if one were made now.
    pub fn staged(path: &Path) -> Result<Self> {
        let root = git::root_of(path)?;
        Ok(Self::of(root, git::index(root)?))
    }

    /// The work tree, with the index standing in for what is not checked out. `None` if all of it is.
    pub(super) fn of_sparse_checkout(root: &Path) -> Result<Option<Self>> {
        let mut hidden = git::index(root)?;
        let is_present = |path: &Path| path.symlink_metadata().is_ok();
        hidden.retain(|listed| listed.is_submodule() || (listed.is_skipped && !is_present(&listed.path)));
        if !hidden.iter().any(|listed| listed.is_skipped) {
            return Ok(None);
        }
        let mut revision = Self::of(root, hidden);
        for path in git::unignored_files(root)?.into_iter().filter(|path| is_present(path)) {
            let mode = match path.is_symlink() {
                true => EntryMode::Link,
                false if path.is_dir() => continue,
                false if Sources::default().is_executable(&path) => EntryMode::Executable,
                false => EntryMode::File,
            };
            revision.insert(path, Object { mode, id: None, repository: root.into() });
        }
        Ok(Some(revision))
    }

    fn of(root: &Path, listing: Vec<GitEntry>) -> Self {
        let objects = [(root.to_owned(), Object { mode: EntryMode::Folder, id: None, repository: root.into() })].into();
        let mut revision = Self {
            root: root.to_owned(),
            commit: String::new(),
            objects,
            readers: Mutex::default(),
            by_lower_case: OnceLock::new(),
        };
        revision.add(&root.into(), listing);
        revision
    }

    fn add(&mut self, repository: &Arc<Path>, listing: Vec<GitEntry>) {
        for listed in listing {
            let mode = match listed.mode.as_str() {
                _ if listed.is_submodule() => self.add_submodule(&listed),
                "120000" => EntryMode::Link,
                "100755" => EntryMode::Executable,
                _ => EntryMode::File,
            };
            self.insert(listed.path, Object { mode, id: Some(listed.id), repository: Arc::clone(repository) });
        }
    }

    fn add_submodule(&mut self, submodule: &GitEntry) -> EntryMode {
        if submodule.is_checked_out()
            && let Ok(listing) = git::tree(&submodule.path, &submodule.id)
        {
            self.add(&submodule.path.as_path().into(), listing);
            return EntryMode::Folder;
        }
        EntryMode::Absent
    }

    fn insert(&mut self, path: PathBuf, object: Object) {
        for folder in path.ancestors().skip(1) {
            if self.objects.contains_key(folder) {
                break;
            }
            self.objects.insert(
                folder.to_owned(),
                Object { mode: EntryMode::Folder, id: None, repository: Arc::clone(&object.repository) },
            );
        }
        self.objects.insert(path, object);
    }

    /// The id of the blob, or of the submodule's commit, that is at `path`.
    pub fn id_of(&self, path: &Path) -> Option<&str> {
        self.objects.get(path)?.id.as_deref()
    }

    pub fn is_read_from_disk(&self, path: &Path) -> bool {
        self.objects.get(path).is_some_and(|object| object.id.is_none() && object.mode != EntryMode::Folder)
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.paths_under(&self.root)
    }

    pub fn absent_submodules(&self) -> impl Iterator<Item = &Path> {
        self.objects.iter().filter(|(_, object)| object.mode == EntryMode::Absent).map(|(path, _)| path.as_path())
    }

    pub(super) fn read(&self, path: &Path, limit: u64) -> std::result::Result<Vec<u8>, ReadError> {
        let real = self.resolve(path)?;
        match self.objects.get(&real) {
            Some(object) if matches!(object.mode, EntryMode::Folder | EntryMode::Absent) => Err(ReadError::NotAFile),
            Some(object) => self.blob(object, &real, limit),
            None => disk_bytes(&real, limit),
        }
    }

    pub(super) fn kind(&self, path: &Path) -> Option<Kind> {
        let real = self.resolve(path).ok()?;
        match self.objects.get(&real) {
            Some(object) => Some(if matches!(object.mode, EntryMode::Folder | EntryMode::Absent) {
                Kind::Folder
            } else {
                Kind::File
            }),
            None => Sources::default().kind(&real),
        }
    }

    pub(super) fn is_executable(&self, path: &Path) -> bool {
        self.resolve(path)
            .is_ok_and(|real| self.objects.get(&real).is_none_or(|object| object.mode == EntryMode::Executable))
    }

    pub(super) fn entries(&self, folder: &Path) -> std::result::Result<Vec<FolderEntry>, ReadError> {
        let real = self.resolve(folder)?;
        if self.objects.get(&real).is_some_and(|object| object.mode == EntryMode::Absent) {
            return Err(ReadError::absent_submodule());
        }
        let mut entries = if real.starts_with(&self.root) {
            let entry = |(path, object): (&PathBuf, &Object)| {
                let kind = match object.mode {
                    EntryMode::Link => self.kind(path),
                    EntryMode::Folder | EntryMode::Absent => Some(Kind::Folder),
                    EntryMode::File | EntryMode::Executable => Some(Kind::File),
                };
                FolderEntry { path: path.clone(), kind, is_link: object.mode == EntryMode::Link }
            };
            self.children(&real).map(entry).collect()
        } else {
            Sources::default().entries(&real)?
        };
        entries.iter_mut().for_each(|entry| entry.path = folder.join(entry.path.file_name().unwrap_or_default()));
        Ok(entries)
    }

    /// What is right in a folder. A subfolder costs one look, however much it holds.
    fn children<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = (&'a PathBuf, &'a Object)> {
        let after = |path: &Path| self.objects.range::<Path, _>((Bound::Excluded(path), Bound::Unbounded));
        let mut later = after(folder);
        std::iter::from_fn(move || {
            let (path, object) = later.next().filter(|(path, _)| path.starts_with(folder))?;
            if object.mode == EntryMode::Folder {
                later = after(&super::paths::past_folder(path));
            }
            Some((path, object))
        })
    }

    pub(super) fn paths_under<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a Path> {
        let later = self.objects.range::<Path, _>((Bound::Included(folder), Bound::Unbounded));
        later.map(|(path, _)| path.as_path()).take_while(move |path| path.starts_with(folder))
    }

    /// Follows the commit's links. One that leaves the repository gives a path on the disk.
    pub(super) fn resolve(&self, path: &Path) -> std::result::Result<PathBuf, ReadError> {
        // A link has nothing below it in a tree, so the way to a listed file or folder has no link.
        if self.objects.get(path).is_some_and(|object| object.mode != EntryMode::Link) {
            return Ok(path.to_owned());
        }
        let mut path = path.to_owned();
        'hops: for _ in 0..limits::LINK_HOPS {
            let mut real = PathBuf::new();
            let mut components = path.components();
            while let Some(component) = components.next() {
                if component == Component::ParentDir {
                    real.pop();
                    continue;
                }
                real.push(component);
                if !self.objects.contains_key(&real)
                    && let Some(spelt) = self.in_any_case(&real)
                {
                    real.clone_from(spelt);
                }
                match self.objects.get(&real) {
                    Some(link) if link.mode == EntryMode::Link => {
                        let target = match link.id {
                            Some(_) => git::path_from(&self.blob(link, &real, limits::FILE_BYTES)?),
                            None => real.read_link()?,
                        };
                        path = real.parent().unwrap_or(&real).join(target).join(components.as_path());
                        continue 'hops;
                    }
                    Some(object) if object.mode == EntryMode::Absent && components.clone().next().is_some() => {
                        return Err(ReadError::absent_submodule());
                    }
                    None if real.starts_with(&self.root) => return Err(ReadError::Missing),
                    _ => {}
                }
            }
            return Ok(real);
        }
        Err(ReadError::Missing)
    }

    fn in_any_case(&self, path: &Path) -> Option<&PathBuf> {
        let lower = |path: &Path| super::paths::posix_text(path).to_ascii_lowercase();
        let paths = self.by_lower_case.get_or_init(|| match case::is_ignored_at(&self.root.join(".git")) {
            true => self.objects.keys().map(|path| (lower(path), path.clone())).collect(),
            false => HashMap::default(),
        });
        (!paths.is_empty()).then(|| paths.get(&lower(path)))?
    }

    fn blob(&self, object: &Object, path: &Path, limit: u64) -> std::result::Result<Vec<u8>, ReadError> {
        let Some(id) = &object.id else { return disk_bytes(path, limit) };
        let mut readers = self.readers.lock().unwrap_or_else(PoisonError::into_inner);
        let mut reader = match readers.remove(&object.repository) {
            Some(reader) => reader,
            None => BlobReader::start(&object.repository)?,
        };
        // After an error the reader is in mid-answer, so it is dropped.
        let bytes = reader.read(id, limit)?;
        readers.insert(Arc::clone(&object.repository), reader);
        Ok(bytes)
    }
}
