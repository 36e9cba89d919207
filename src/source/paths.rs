use std::borrow::Cow;
use std::path::Prefix;
use std::path::{Component, Path, PathBuf};

/// `path` as seen from `base`, with `.` and `..` resolved and links left alone.
pub fn absolute(base: &Path, path: impl AsRef<Path>) -> PathBuf {
    let mut result = PathBuf::new();
    for component in base.join(path).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(result.pop()),
            // One spelling for a drive, so that paths can be compared as text.
            Component::Prefix(prefix) if let Prefix::Disk(letter) | Prefix::VerbatimDisk(letter) = prefix.kind() => {
                result.push(format!("{}:", char::from(letter.to_ascii_uppercase())));
            }
            other => result.push(other),
        }
    }
    result
}

/// Relative to `base` when under it, and with `/` on every platform.
pub fn display(base: &Path, path: &Path) -> String {
    let text = path.strip_prefix(base).unwrap_or(path).to_string_lossy();
    match text.as_ref() {
        "" => ".".to_owned(),
        _ if cfg!(windows) => text.replace('\\', "/"),
        _ => text.into_owned(),
    }
}

/// As Claude Code's rules and Git Bash write a path: on Windows, `C:\a` is `/c/a`.
pub fn posix(path: &Path) -> Cow<'_, Path> {
    let mut components = path.components();
    match components.next() {
        Some(Component::Prefix(prefix)) if let Prefix::Disk(letter) = prefix.kind() => {
            let below = components.as_path().to_string_lossy().replace('\\', "/");
            PathBuf::from(format!("/{}{below}", char::from(letter.to_ascii_lowercase()))).into()
        }
        _ => path.into(),
    }
}

/// [`posix`], with `/` on a network share too.
pub fn posix_text(path: &Path) -> String {
    display(Path::new("-"), &posix(path))
}

/// The reverse of [`posix`].
pub fn native(written: &str) -> PathBuf {
    match written.as_bytes() {
        [b'/', letter, b'/', ..] if cfg!(windows) && letter.is_ascii_alphabetic() => {
            format!("{}:{}", char::from(*letter), &written[2..]).into()
        }
        _ => written.into(),
    }
}

pub fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn extension(path: &Path) -> &str {
    path.extension().and_then(|extension| extension.to_str()).unwrap_or_default()
}

/// A path that sorts after everything in a folder and before its next neighbour: no name sorts between a name and that
/// name followed by a zero.
pub(super) fn past_folder(folder: &Path) -> PathBuf {
    let mut past = folder.to_owned();
    past.as_mut_os_string().push("\0");
    past
}

pub fn repository_root(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}

/// Where the system would open or create `path` on the disk: each link followed, a dead one too, before any `..` after
/// it. `None` if the links go round, or the path is too long to be one.
pub fn real(path: &Path) -> Option<PathBuf> {
    if path.as_os_str().len() > super::limits::PATH_BYTES {
        return None;
    }
    let mut path = path.to_owned();
    'hops: for _ in 0..super::limits::LINK_HOPS {
        let (mut resolved, mut components) = (PathBuf::new(), path.components());
        while let Some(component) = components.next() {
            let next = absolute(&resolved, component);
            if let Ok(target) = next.read_link() {
                path = resolved.join(target).join(components.as_path());
                continue 'hops;
            }
            resolved = next;
        }
        return Some(resolved);
    }
    None
}
