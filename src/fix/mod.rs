//! Proves fixes, applies them, and writes the results.

mod proof;
pub mod settings;
mod write;

use crate::groups::grouped;
use std::ffi::OsStr;
use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;
use proof::Loading;
use rayon::prelude::*;
pub use write::{HIDDEN_LINE, Written, create, patch, write};

use crate::finding::{Edit, Finding, Fix};
use crate::host::Scope;
use crate::project::Workspace;
use crate::source::{File, limits, paths};

/// Each way in which a file is loaded. Usually there is one.
type Readings<'a> = Vec<Loading<'a>>;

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
        let mut documents: HashMap<_, Readings> = HashMap::default();
        let mut add = |file: &'a File, reading| {
            documents.entry(file.path.as_os_str()).or_insert_with(|| Vec::with_capacity(1)).push(reading);
        };
        for context in &workspace.contexts {
            for definition in context.definitions().filter(|definition| definition.scope() != Scope::Flag) {
                add(&definition.file, Loading::Agent(definition, &context.session));
            }
            context.instructions.files.iter().for_each(|file| add(file, Loading::Instructions));
            for skill in context.skills() {
                add(&skill.file, Loading::Skill(skill));
            }
        }
        Self { documents, read_only: &workspace.read_only }
    }

    /// `None` for a file that may not be edited.
    fn readings(&self, file: &File) -> Option<&[Loading<'a>]> {
        if !file.is_utf8 || self.read_only.iter().any(|folder| file.path.starts_with(folder)) {
            return None;
        }
        let is_json = paths::extension(file.real_path()?) == "json";
        self.documents.get(file.path.as_os_str()).map(Vec::as_slice).or(is_json.then_some(&[Loading::Json]))
    }

    /// Leaves each finding with a fix only if the fix is shown to keep its promise.
    pub fn prove(&self, findings: &mut [Finding]) {
        findings.par_iter_mut().filter(|finding| finding.fix.is_some()).for_each(|finding| {
            let file = &finding.span.file;
            finding.fix.take_if(|fix| !self.readings(file).is_some_and(|readings| proof::holds(fix, file, readings)));
        });
    }

    /// Proves and applies fixes that do not overlap. `findings` are in the order of their paths.
    pub fn apply(&self, findings: &[Finding], allows_unsafe: bool) -> Vec<Fixed> {
        let files = findings.par_chunk_by(|a, b| a.path() == b.path()).filter_map(|findings| {
            let before = Arc::clone(&findings.iter().find(|finding| finding.fix.is_some())?.span.file);
            let readings = self.readings(&before)?;
            let fixes = findings.iter().filter_map(|finding| finding.fix.as_ref());
            let fixes: Vec<_> = fixes.filter(|fix| fix.is_safe() || allows_unsafe).collect();
            let holds = |fix: &Fix| proof::holds(fix, &before, readings);
            let (joint, count) = all_at_once(&fixes, holds).unwrap_or_else(|| one_by_one(&fixes, holds));
            (count > 0).then(|| Fixed {
                after: before.with_text(Edit::apply(&before.text, &joint.edits)),
                before,
                fixes: count,
            })
        });
        files.collect()
    }
}

/// Each proof reads the file again. So where very many fixes make the same promise, they are proven as one.
fn all_at_once(fixes: &[&Fix], holds: impl Fn(&Fix) -> bool) -> Option<(Fix, usize)> {
    let by_promise = grouped(fixes, |fix| fix.promise);
    let mut crowds = by_promise.into_iter().filter(|(_, alike)| alike.len() > limits::FINDINGS_PER_FILE);
    crowds.find_map(|(promise, alike)| {
        let (mut edits, mut count) = (Vec::<Edit>::new(), 0);
        for fix in alike {
            if edits.last().zip(fix.edits.first()).is_none_or(|(last, next)| last.range.end < next.range.start) {
                edits.extend(fix.edits.iter().cloned());
                count += 1;
            }
        }
        Some((Fix::new(promise, "", edits), count)).filter(|(joint, count)| *count > 1 && holds(joint))
    })
}

/// The fixes that hold alone and together, and their number.
fn one_by_one(fixes: &[&Fix], holds: impl Fn(&Fix) -> bool) -> (Fix, usize) {
    let (mut joint, mut count) = (Fix::safe("", []), 0);
    for fix in fixes.iter().take(limits::FINDINGS_PER_FILE) {
        let both = Fix::new(joint.promise.max(fix.promise), "", joint.edits.iter().chain(&fix.edits).cloned());
        let is_apart = || both.edits.is_sorted_by(|a, b| a.range.end < b.range.start);
        if (count == 0 || is_apart()) && holds(fix) && (count == 0 || holds(&both)) {
            (joint, count) = (both, count + 1);
        }
    }
    (joint, count)
}
