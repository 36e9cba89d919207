use std::collections::{BTreeMap, HashMap};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::ops::Bound;
use std::path::{Component, Path, PathBuf};
use std::process::{Child, ChildStdout, Stdio};
use std::sync::{Arc, Mutex, PoisonError};

use super::sources::Entry;
use super::{File, Kind, ReadError, Result, Sources, git, limits};

/// A commit's files, at the paths that they would have in the work tree. Nothing is checked out.
pub struct Revision {
    pub root: PathBuf,
    pub commit: String,
    objects: BTreeMap<PathBuf, Object>,
    /// One for the repository, and one for each submodule that is read from.
    readers: Mutex<HashMap<Arc<Path>, BlobReader>>,
}

struct Object {
    mode: Mode,
    id: String,
    repository: Arc<Path>,
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    File,
    Executable,
    Link,
    Folder,
}

impl Revision {
    /// Opens `name` in the repository around `path`.
    pub fn open(path: &Path, name: &str) -> Result<Self> {
        let root = git::root_of(path)?;
        let commit = git::commit(root, name)?;
        let mut objects = BTreeMap::new();
        objects.insert(root.to_owned(), Object { mode: Mode::Folder, id: commit.clone(), repository: root.into() });
        list_tree(root.into(), &commit, &mut objects)?;
        Ok(Self { root: root.to_owned(), commit, objects, readers: Mutex::default() })
    }

    pub(super) fn read(&self, path: &Path, limit: u64) -> std::result::Result<Arc<File>, ReadError> {
        let real = self.resolve(path).ok_or(ReadError::Missing)?;
        match self.objects.get(&real) {
            Some(object) if object.mode == Mode::Folder => Err(ReadError::NotAFile),
            Some(object) => Ok(File::new(path, self.blob(object, limit)?)),
            None => Ok(File::new(path, Sources::default().read_up_to(&real, limit)?.contents())),
        }
    }

    pub(super) fn kind(&self, path: &Path) -> Option<Kind> {
        let real = self.resolve(path)?;
        match self.objects.get(&real) {
            Some(object) => Some(if object.mode == Mode::Folder { Kind::Folder } else { Kind::File }),
            None => Sources::default().kind(&real),
        }
    }

    pub(super) fn is_executable(&self, path: &Path) -> bool {
        self.resolve(path)
            .is_some_and(|real| self.objects.get(&real).is_none_or(|object| object.mode == Mode::Executable))
    }

    pub(super) fn entries(&self, folder: &Path) -> std::result::Result<Vec<Entry>, ReadError> {
        let real = self.resolve(folder).ok_or(ReadError::Missing)?;
        let mut entries = if real.starts_with(&self.root) {
            let children = self.paths_under(&real).filter(|path| path.parent() == Some(&real));
            let is_link = |path: &Path| self.objects.get(path).is_some_and(|object| object.mode == Mode::Link);
            children.map(|path| Entry { path: path.into(), kind: self.kind(path), is_link: is_link(path) }).collect()
        } else {
            Sources::default().entries(&real)?
        };
        entries.iter_mut().for_each(|entry| entry.path = folder.join(entry.path.file_name().unwrap_or_default()));
        Ok(entries)
    }

    pub(super) fn paths_under<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a Path> {
        let later = self.objects.range::<Path, _>((Bound::Included(folder), Bound::Unbounded));
        later.map(|(path, _)| path.as_path()).take_while(move |path| path.starts_with(folder))
    }

    /// Follows the commit's links. One that leaves the repository gives a path on the disk.
    pub(super) fn resolve(&self, path: &Path) -> Option<PathBuf> {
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
                match self.objects.get(&real) {
                    Some(link) if link.mode == Mode::Link => {
                        let target = git::path_from(&self.blob(link, limits::FILE_BYTES).ok()?);
                        path = real.parent()?.join(target).join(components.as_path());
                        continue 'hops;
                    }
                    None if real.starts_with(&self.root) => return None,
                    _ => {}
                }
            }
            return Some(real);
        }
        None
    }

    fn blob(&self, object: &Object, limit: u64) -> std::result::Result<Vec<u8>, ReadError> {
        let mut readers = self.readers.lock().unwrap_or_else(PoisonError::into_inner);
        let mut reader = match readers.remove(&object.repository) {
            Some(reader) => reader,
            None => BlobReader::start(&object.repository)?,
        };
        // After an error the reader is in mid-answer, so it is dropped.
        let bytes = reader.read(&object.id, limit)?;
        readers.insert(Arc::clone(&object.repository), reader);
        Ok(bytes)
    }
}

fn list_tree(repository: Arc<Path>, commit: &str, objects: &mut BTreeMap<PathBuf, Object>) -> Result<()> {
    let listing = git::run(&repository, &["ls-tree", "-r", "-t", "-z", "--full-tree", commit])?;
    for record in listing.split(|&byte| byte == 0) {
        let Some(tab) = memchr::memchr(b'\t', record) else { continue };
        let header = String::from_utf8_lossy(&record[..tab]);
        let [mode, kind, id] = header.split(' ').collect::<Vec<_>>()[..] else { continue };
        let path = repository.join(git::path_from(&record[tab + 1..]));
        if kind == "commit" && path.join(".git").exists() {
            // A submodule that lacks the commit counts as empty, as it is before `git submodule update`.
            list_tree(path.as_path().into(), id, objects).ok();
        }
        let mode = match mode {
            "120000" => Mode::Link,
            "100755" => Mode::Executable,
            _ if kind == "blob" => Mode::File,
            _ => Mode::Folder,
        };
        objects.insert(path, Object { mode, id: id.to_owned(), repository: Arc::clone(&repository) });
    }
    Ok(())
}

struct BlobReader {
    git: Child,
    answers: BufReader<ChildStdout>,
}

impl BlobReader {
    fn start(repository: &Path) -> io::Result<Self> {
        let mut command = git::command(repository);
        command.args(["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut git = command.spawn()?;
        let answers = BufReader::new(git.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        Ok(Self { git, answers })
    }

    fn read(&mut self, id: &str, limit: u64) -> std::result::Result<Vec<u8>, ReadError> {
        let lacking = || ReadError::Other("git does not have its contents".to_owned());
        self.git.stdin.as_mut().ok_or_else(lacking)?.write_all(format!("{id}\n").as_bytes())?;
        let mut header = String::new();
        self.answers.read_line(&mut header)?;
        let size: u64 = header.split_whitespace().nth(2).and_then(|size| size.parse().ok()).ok_or_else(lacking)?;
        if size > limit {
            return Err(ReadError::TooLarge { limit });
        }
        let mut bytes = vec![0; size as usize + "\n".len()];
        self.answers.read_exact(&mut bytes)?;
        bytes.pop();
        Ok(bytes)
    }
}

impl Drop for BlobReader {
    fn drop(&mut self) {
        self.git.kill().ok();
        self.git.wait().ok();
    }
}
