//! Proves fixes, applies them, and writes the results.

mod fields;
mod mend;
mod proof;
mod write;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
pub use write::{Written, patch, write};

use crate::finding::{Edit, Finding, Fix, Rule};
use crate::host::{Definition, Scope};
use crate::project::{Context, Workspace};
use crate::source::File;

/// Rules whose findings are repaired by writing the frontmatter's broken parts again.
const MENDED: [Rule; 4] =
    [Rule::FrontmatterMissing, Rule::FrontmatterInvalid, Rule::FrontmatterCutShort, Rule::ValueMisread];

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
            for definition in context
                .definitions()
                .filter(|own| own.file.is_utf8 && !matches!(own.scope(), Scope::Managed | Scope::Flag))
            {
                files.entry(definition.file.path.as_os_str()).or_default().push((definition, context));
            }
        }
        files.retain(|path, _| !workspace.read_only.iter().any(|folder| Path::new(path).starts_with(folder)));
        Self(files)
    }

    /// Leaves each finding with a fix only if the fix is shown to do what it claims.
    pub fn prove(&self, findings: &mut [Finding]) {
        findings.par_iter_mut().filter(|finding| finding.fix.is_some() || MENDED.contains(&finding.rule)).for_each(
            |finding| {
                let offered = finding.fix.take();
                let Some(readings) = self.0.get(finding.path().as_os_str()) else { return };
                let fix = offered.or_else(|| mend::mend(readings.first()?.0));
                finding.fix = fix.filter(|fix| !fix.edits.is_empty() && proof::holds(finding.rule, fix, readings));
            },
        );
    }

    /// Applies proven fixes that do not overlap. `findings` are in the order of their paths.
    pub fn apply(&self, findings: &[Finding], allows_unsafe: bool) -> Vec<Fixed> {
        let files = findings.par_chunk_by(|a, b| a.path() == b.path()).filter_map(|findings| {
            let readings = self.0.get(findings.first()?.path().as_os_str())?;
            let fixes = findings.iter().filter_map(|finding| Some((finding.rule, finding.fix.as_ref()?)));
            let (mut joint, mut count) = (Fix::safe("", []), 0);
            for (rule, fix) in fixes.filter(|(_, fix)| fix.is_safe || allows_unsafe) {
                let both = Fix {
                    is_safe: joint.is_safe && fix.is_safe,
                    ..Fix::meant("", joint.edits.iter().chain(&fix.edits).cloned())
                };
                let is_apart = || both.edits.is_sorted_by(|a, b| a.range.end < b.range.start);
                if count == 0 || (is_apart() && proof::holds(rule, &both, readings)) {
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
