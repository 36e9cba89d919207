//! Paths as URIs, for SARIF and the language server.

use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// A relative reference if `path` is under `base`, and otherwise a `file:` URI.
pub fn reference(base: &Path, path: &Path) -> String {
    let path = path.strip_prefix(base).unwrap_or(path);
    if path.is_absolute() { of_path(path) } else { encoded(path) }
}

pub fn of_path(path: &Path) -> String {
    let text = encoded(path);
    if cfg!(windows) { format!("file:///{}", text.replacen("%3A", ":", 1)) } else { format!("file://{text}") }
}

pub fn to_path(uri: &str) -> Option<PathBuf> {
    let rest = uri.strip_prefix("file://").map(|rest| rest.strip_prefix("localhost").unwrap_or(rest))?;
    let rest = if cfg!(windows) { rest.strip_prefix('/')? } else { rest };
    let path = super::git::path_from(&percent_decode_str(rest).collect::<Vec<_>>());
    path.is_absolute().then(|| super::paths::absolute(&path, ""))
}

fn encoded(path: &Path) -> String {
    let text = percent_encode(path.as_os_str().as_encoded_bytes(), ESCAPED).to_string();
    if cfg!(windows) { text.replace("%5C", "/") } else { text }
}
