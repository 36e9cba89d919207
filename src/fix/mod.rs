//! Proves fixes, applies them, and writes the results.

mod proof;
mod write;

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::PathBuf;
use std::sync::Arc;

use proof::Reading;
use rayon::prelude::*;
pub use write::{Written, create, patch, write};

use crate::finding::{Edit, Finding, Fix};
use crate::host::Scope;
use crate::project::Workspace;
use crate::source::{File, paths};

/// Each way in which a file is loaded. Usually there is one.
type Readings<'a> = Vec<Reading<'a>>;

/// The files that may be edited.
pub struct Fixer<'a> {
    documents: HashMap<&'a OsStr, Readings<'a>>,
    read_only: &'a [PathBuf],
}

/// A file with some fixes applied.
pub struct Fixed {
    pub before: Arc<File>,
    pub after: Arc<File>,
    pub fixes: usize,
}

impl<'a> Fixer<'a> {
    pub fn new(workspace: &'a Workspace<'a>) -> Self {
        let mut documents: HashMap<_, Readings> = HashMap::new();
        for context in &workspace.contexts {
            for definition in context.definitions().filter(|definition| definition.scope() != Scope::Flag) {
                documents
                    .entry(definition.file.path.as_os_str())
                    .or_default()
                    .push(Reading::Agent(definition, &context.session));
            }
            for skill in context.skills() {
                documents.entry(skill.file.path.as_os_str()).or_default().push(Reading::Skill(skill));
            }
        }
        Self { documents, read_only: &workspace.read_only }
    }

    /// `None` for a file that may not be edited.
    fn readings(&self, file: &File) -> Option<&[Reading<'a>]> {
        if !file.is_utf8 || self.read_only.iter().any(|folder| file.path.starts_with(folder)) {
            return None;
        }
        let is_json = paths::extension(file.real_path()?) == "json";
        self.documents.get(file.path.as_os_str()).map(Vec::as_slice).or(is_json.then_some(&[Reading::Json]))
    }

    /// Leaves each finding with a fix only if the fix is shown to keep its promise.
    pub fn prove(&self, findings: &mut [Finding]) {
        findings.par_iter_mut().filter(|finding| finding.fix.is_some()).for_each(|finding| {
            let file = &finding.span.file;
            finding.fix.take_if(|fix| !self.readings(file).is_some_and(|readings| proof::holds(fix, file, readings)));
        });
    }

    /// Applies proven fixes that do not overlap. `findings` are in the order of their paths.
    pub fn apply(&self, findings: &[Finding], allows_unsafe: bool) -> Vec<Fixed> {
        let files = findings.par_chunk_by(|a, b| a.path() == b.path()).filter_map(|findings| {
            let before = Arc::clone(&findings.iter().find(|finding| finding.fix.is_some())?.span.file);
            let readings = self.readings(&before)?;
            let fixes = findings.iter().filter_map(|finding| finding.fix.as_ref());
            let (mut joint, mut count) = (Fix::safe("", []), 0);
            for fix in fixes.filter(|fix| fix.is_safe() || allows_unsafe) {
                let both = Fix::new(joint.promise.max(fix.promise), "", joint.edits.iter().chain(&fix.edits).cloned());
                let is_apart = || both.edits.is_sorted_by(|a, b| a.range.end < b.range.start);
                if count == 0 || (is_apart() && proof::holds(&both, &before, readings)) {
                    (joint, count) = (both, count + 1);
                }
            }

            (count > 0).then(|| Fixed {
                after: before.with_text(Edit::apply(&before.text, &joint.edits)),
                before,
                fixes: count,
            })
        });
        files.collect()
    }
}
