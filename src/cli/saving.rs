use std::path::Path;
use std::path::PathBuf;

use super::output;
use crate::fix::{self, Fixed, Written};
use crate::report::Places;
use crate::source::File;
use crate::source::{Failure, Result};

/// Writes one edited file as a fix is written, or prints its patch.
pub(super) fn save(fixed: &Fixed, read_only: &[PathBuf], is_dry_run: bool, places: Places) -> Result<()> {
    if is_dry_run {
        return output::print(|out| out.write_all(fix::patch(fixed, &places.path(&fixed.before.path)).as_bytes()))
            .map(drop);
    }
    match fix::write(fixed, read_only) {
        Ok(Written::Done) => Ok(()),
        Ok(Written::Skipped(reason)) => Err(Failure::new(reason)),
        Err(error) => Err(Failure::new(error.to_string())),
    }
}

/// The same for a file that does not exist yet.
pub(super) fn create(path: &Path, text: &str, is_dry_run: bool, places: Places) -> Result<()> {
    let name = places.path(path);
    if is_dry_run {
        let patch = fix::patch(&Fixed { before: File::new(path, ""), after: File::new(path, text), fixes: 1 }, &name);
        return output::print(|out| out.write_all(patch.replacen(&format!("a/{name}"), "/dev/null", 1).as_bytes()))
            .map(drop);
    }
    let written = std::fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| fix::create(path, text));
    written.map_err(|error| Failure::new(format!("cannot write {name}: {error}")))
}
