//! What could not be read, and so cannot be called unchanged.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::source::git::{self, GitEntry};
use crate::source::{ReadError, Revision, Sources};

/// Call it once everything has been read. `index` is git's.
pub fn unreadable(revision: &Revision, [old, new]: [&Sources; 2], index: &[GitEntry]) -> BTreeMap<PathBuf, ReadError> {
    let mut gaps = old.gaps();
    gaps.extend(new.gaps());
    // What is past a limit, but the same blob on both sides, has certainly not changed.
    gaps.retain(|path, error| {
        let now = || {
            new.revision()
                .and_then(|new| Some(new.id_of(path)?.to_owned()))
                .or_else(|| git::blob_id(&revision.root, path))
        };
        matches!(error, ReadError::Other(_))
            || (!revision.is_read_from_disk(path) && revision.id_of(path).is_none_or(|id| now().as_deref() != Some(id)))
    });

    let submodules: BTreeMap<_, _> =
        index.iter().filter(|listed| listed.is_submodule()).map(|listed| (listed.path.as_path(), listed)).collect();
    let is_moved = |path: &&Path| revision.id_of(path) != submodules.get(path).map(|listed| listed.id.as_str());
    let not_here = submodules.values().filter(|listed| !listed.is_checked_out()).map(|listed| listed.path.as_path());
    let absent = revision
        .absent_submodules()
        .chain(new.revision().into_iter().flat_map(Revision::absent_submodules))
        .chain(not_here);
    for submodule in absent.collect::<Vec<_>>() {
        // One line for a submodule, however many paths were tried in it.
        let tried = gaps.extract_if(.., |path, _| path.starts_with(submodule)).count();
        if tried > 0 || is_moved(&submodule) {
            gaps.insert(submodule.to_owned(), ReadError::absent_submodule());
        }
    }
    gaps
}
