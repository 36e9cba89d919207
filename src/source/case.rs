//! Names that differ only in case. The disks of macOS and Windows take them for one, and those of Linux do not.

use std::path::{Path, PathBuf};

use super::Sources;

/// Whether the disk ignores case where `folder`, which exists, is.
pub fn is_ignored_at(folder: &Path) -> bool {
    let flipped =
        |name: &str| if name.contains(char::is_lowercase) { name.to_uppercase() } else { name.to_lowercase() };
    let name = super::paths::name(folder);
    let twin = folder.with_file_name(flipped(&name));
    twin != folder && Sources::default().is_one_file(folder, &twin)
}

/// `base` and then `written`, as the files there are really spelt, if that is in another case.
pub fn respelled(sources: &Sources, base: &Path, written: &Path) -> Option<PathBuf> {
    let mut real = base.to_owned();
    for name in written {
        let alike = sources.entries(&real).ok()?.into_iter().map(|entry| entry.path);
        let alike = alike.filter(|path| path.file_name().is_some_and(|found| found.eq_ignore_ascii_case(name)));
        real = alike.min_by_key(|path| !path.ends_with(name))?;
    }
    (real != base.join(written)).then_some(real)
}
