use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::output;
use crate::fix::{self, Fixed, Written};
use crate::report::Places;
use crate::source::{Failure, File, Result, Sources};

/// Writes one edited file as a fix is written, or prints its patch.
pub(super) fn save(fixed: &Fixed, read_only: &[PathBuf], is_dry_run: bool, places: Places) -> Result<()> {
    if is_dry_run {
        let name = places.path(&fixed.before.path);
        let patch = fix::patch(fixed, &name);
        if patch.contains(fix::HIDDEN_LINE) {
            output::remark(format!(
                "The patch to {name} hides a line, so `git apply` cannot use it. lineup-lint can still write the change."
            ));
        }
        return output::print(|out| out.write_all(patch.as_bytes())).map(drop);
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

/// Writes several files, or prints their patch. If one cannot be written, the earlier ones get their old text back.
pub(super) fn save_all<'a>(
    files: impl Iterator<Item = &'a Arc<File>>,
    sources: &Sources,
    is_dry_run: bool,
    places: Places,
) -> Result<()> {
    let mut written: Vec<(Option<Arc<File>>, &Arc<File>)> = Vec::new();
    for after in files {
        let before = sources.read(&after.path).ok();
        let saved = match &before {
            Some(before) => {
                save(&Fixed { before: Arc::clone(before), after: Arc::clone(after), fixes: 1 }, &[], is_dry_run, places)
            }
            None => create(&after.path, &after.text, is_dry_run, places),
        };
        let Err(failure) = saved else {
            written.extend((!is_dry_run).then_some((before, after)));
            continue;
        };
        for (before, after) in written {
            let is_restored = match before {
                Some(before) => {
                    save(&Fixed { before: Arc::clone(after), after: before, fixes: 1 }, &[], false, places).is_ok()
                }
                None => std::fs::remove_file(&after.path).is_ok(),
            };
            if !is_restored {
                output::remark(format!("warning: {} was changed, and could not be restored", places.path(&after.path)));
            }
        }
        return Err(failure.help(format!("{} could not be written, so no file was changed", places.path(&after.path))));
    }
    Ok(())
}
