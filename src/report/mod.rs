//! Output. Each format of `check` has a file, and so has each other command's report.

mod about;
pub mod agents;
pub mod audit;
pub mod can;
mod concise;
pub mod diff;
mod excerpt;
pub mod explanation;
mod failure;
mod github;
pub mod harden;
mod human;
mod json;
pub mod markdown;
mod place;
pub mod replay;
mod route;
mod sarif;
pub mod skills;
pub mod suggest;
mod suggest_main;
mod summary;
mod table;
pub mod teams;
mod wrap;

use std::io::{self, Write};
use std::path::PathBuf;

pub use about::About;
pub use failure::render_failure;
pub use json::write_pretty;
pub use place::Places;
pub use summary::Summary;
pub use table::write_table;
use wrap::{WIDTH, write_wrapped};

use crate::finding::{Finding, Fix, Severity};
use crate::rules::Waived;
use crate::source::paths;
use crate::source::secrets::Secrets;
use crate::text::masked;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Human,
    /// One line for each finding
    Concise,
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Annotations for GitHub Actions
    Github,
    /// A table, for a job summary
    Markdown,
}

/// The result of `check`.
pub struct Report<'a> {
    pub findings: &'a [Finding],
    /// Empty unless they were asked for.
    pub waived: &'a [Waived],
    pub summary: Summary,
    pub about: About,
    pub places: Places<'a>,
    /// The repository's root, which fingerprints and GitHub's paths are relative to.
    pub root: PathBuf,
    pub shows_notes: bool,
    pub is_verbose: bool,
    pub has_color: bool,
}

impl Report<'_> {
    pub fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        match format {
            Format::Human => human::write(self, out),
            Format::Concise => concise::write(self, out),
            Format::Json => json::write(self, out),
            Format::Sarif => sarif::write(self, out),
            Format::Github => github::write(self, out),
            Format::Markdown => markdown::write(self, out),
        }
    }

    fn shown(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| self.shows_notes || finding.severity > Severity::Note)
    }
}

/// A finding's fix, unless its text could give away a secret. `--fix` applies it all the same.
fn printable_fix(finding: &Finding) -> Option<&Fix> {
    let fix = finding.fix.as_ref()?;
    if paths::extension(finding.path()) == "json" {
        return fix.edits.iter().all(|edit| masked(&edit.text) == edit.text).then_some(fix);
    }
    let secrets = Secrets::within(&finding.span.file, fix.edits.first()?.range.start..fix.edits.last()?.range.end);
    fix.edits.iter().all(|edit| edit.text.is_empty() || !secrets.touch(&edit.range)).then_some(fix)
}

fn waived_line(Waived { finding, reason }: &Waived, places: Places) -> String {
    format!(
        "Waived: {} at {}, because: {}",
        finding.rule.id,
        places.line(&finding.span),
        crate::text::printable(reason)
    )
}
