//! Proves fixes, applies them, and writes the results.

mod proof;
mod write;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
pub use write::{Written, patch, write};

use crate::finding::{Edit, Finding, Fix};
use crate::host::{Definition, Scope};
use crate::project::{Context, Workspace};
use crate::source::File;

/// Each way in which a file is loaded. Usually there is one.
type Readings<'a> = Vec<(&'a Definition, &'a Context<'a>)>;

/// The files that may be edited.
pub struct Fixer<'a>(HashMap<&'a std::ffi::OsStr, Readings<'a>>);

/// A file with some fixes applied.
pub struct Fixed {
    pub before: Arc<File>,
    pub after: Arc<File>,
    pub fixes: usize,
}

impl<'a> Fixer<'a> {
    pub fn new(workspace: &'a Workspace<'a>) -> Self {
        let mut files: HashMap<_, Readings> = HashMap::new();
        for context in &workspace.contexts {
            for definition in context.definitions().filter(|definition| {
                definition.file.is_utf8 && !matches!(definition.scope(), Scope::Managed | Scope::Flag)
            }) {
                files.entry(definition.file.path.as_os_str()).or_default().push((definition, context));
            }
        }
        files.retain(|path, _| !workspace.read_only.iter().any(|folder| Path::new(path).starts_with(folder)));
        Self(files)
    }

    /// Leaves each finding with a fix only if the fix is shown to keep its promise.
    pub fn prove(&self, findings: &mut [Finding]) {
        findings.par_iter_mut().filter(|finding| finding.fix.is_some()).for_each(|finding| {
            let readings = self.0.get(finding.path().as_os_str());
            finding.fix.take_if(|fix| !readings.is_some_and(|readings| proof::holds(fix, readings)));
        });
    }

    /// Applies proven fixes that do not overlap. `findings` are in the order of their paths.
    pub fn apply(&self, findings: &[Finding], allows_unsafe: bool) -> Vec<Fixed> {
        let files = findings.par_chunk_by(|a, b| a.path() == b.path()).filter_map(|findings| {
            let readings = self.0.get(findings.first()?.path().as_os_str())?;
            let fixes = findings.iter().filter_map(|finding| finding.fix.as_ref());
            let (mut joint, mut count) = (Fix::safe("", []), 0);
            for fix in fixes.filter(|fix| fix.is_safe() || allows_unsafe) {
                let both = Fix::new(joint.promise.max(fix.promise), "", joint.edits.iter().chain(&fix.edits).cloned());
                let is_apart = || both.edits.is_sorted_by(|a, b| a.range.end < b.range.start);
                if count == 0 || (is_apart() && proof::holds(&both, readings)) {
                    (joint, count) = (both, count + 1);
                }
            }
            let before = Arc::clone(&readings.first()?.0.file);
            (count > 0).then(|| Fixed {
                after: before.with_text(Edit::apply(&before.text, &joint.edits)),
                before,
                fixes: count,
            })
        });
        files.collect()
    }
}
