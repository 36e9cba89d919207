use std::path::PathBuf;

use super::output;
use crate::fix::{self, Fixed, Written};
use crate::report::Places;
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
