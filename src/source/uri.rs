//! Paths as URIs, for SARIF and the language server.

use std::path::{Path, PathBuf};

use url::Url;

/// A relative reference if `path` is under `base`, and otherwise a `file:` URI. A label such as `--agents` stays.
pub fn reference(base: &Path, path: &Path) -> String {
    let (Ok(folder), Ok(file)) = (Url::from_directory_path(base), Url::from_file_path(base.join(path))) else {
        return path.to_string_lossy().into_owned();
    };
    match strict(&file).strip_prefix(&strict(&folder)) {
        // A colon in the first segment would make it a scheme.
        Some(relative) => relative.replace(':', "%3A"),
        None => strict(&file),
    }
}

pub fn of_path(path: &Path) -> Option<String> {
    Url::from_file_path(path).ok().map(|url| strict(&url))
}

pub fn to_path(uri: &str) -> Option<PathBuf> {
    let path = Url::parse(uri).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok()?;
    Some(super::paths::absolute(&path, ""))
}

/// The URL standard leaves some characters in a path that RFC 3986 forbids there.
fn strict(url: &Url) -> String {
    url.as_str().replace('[', "%5B").replace(']', "%5D").replace('|', "%7C").replace('^', "%5E")
}
