use super::options::Options;
use super::saving;
use super::{Status, output};
use crate::compare::Comparison;
use crate::compare::{Acceptances, Risk};
use crate::fix::Fixed;
use crate::report;
use crate::source::{Failure, File, ReadError, Revision, git};
use crate::source::{Result, Sources, paths};
use crate::text::count;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Diff {
    /// The git revision to compare the work tree with
    #[arg(default_value = "HEAD", value_name = "REV")]
    revision: String,
    /// Compare what is staged, not the work tree
    #[arg(long)]
    staged: bool,
    /// How to print the changes
    #[arg(long, default_value = "human")]
    format: DiffFormat,
    /// Exit 1 if a change of at least this risk lets Claude do more (a "widening")
    #[arg(long, value_name = "RISK")]
    fail_on: Option<Risk>,
    /// Record in this file the changes that let Claude do more, for a reviewer to approve
    #[arg(long, value_name = "FILE", conflicts_with = "accepted")]
    accept: Option<PathBuf>,
    /// Do not fail on the changes that this file records
    #[arg(long, value_name = "FILE")]
    accepted: Option<PathBuf>,
    /// The same as `--fail-on low`
    #[arg(long)]
    fail_on_escalation: bool,
    #[command(flatten)]
    options: Options,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum DiffFormat {
    Human,
    Json,
    /// For a pull request
    Markdown,
    /// Annotations for GitHub Actions
    Github,
}

impl Diff {
    pub fn run(self) -> Result<Status> {
        let environment = self.options.environment()?.isolate();
        let find_config = |sources: &Sources| self.options.config(sources, &environment.cwd, &environment.cwd);
        let mut comparison = Comparison::since(&self.revision, self.staged, &environment, find_config)?;
        let root = git::root_of(&environment.cwd)?;
        if let Some(file) = &self.accept {
            let acceptances = Acceptances::of(&mut comparison, root);
            record(&acceptances, &paths::absolute(&environment.cwd, file), report::Places { cwd: &environment.cwd })?;
            acceptances.apply(&mut comparison, root);
        } else if let Some(file) = &self.accepted {
            let sources = if self.staged { Sources::at(Revision::staged(root)?) } else { Sources::default() };
            acceptances_in(&sources, &paths::absolute(&environment.cwd, file))?.apply(&mut comparison, root);
        }
        let least = if self.fail_on_escalation { Some(Risk::Low) } else { self.fail_on };
        let cwd = match self.format {
            // GitHub places an annotation by its path from the repository's root.
            DiffFormat::Github => paths::repository_root(&environment.cwd).unwrap_or(&environment.cwd),
            _ => &environment.cwd,
        };
        let diff =
            report::diff::Diff { comparison: &comparison, revision: &self.revision, places: report::Places { cwd } };
        output::print(|out| match self.format {
            DiffFormat::Human => diff.write_human(out),
            DiffFormat::Json => diff.write_json(out),
            DiffFormat::Markdown => diff.write_markdown(out),
            DiffFormat::Github => diff.write_annotations(least, out),
        })?;
        Ok(if least.is_some_and(|least| comparison.fails_on(least)) { Status::Findings } else { Status::Passed })
    }
}

/// A file that does not exist yet accepts nothing.
fn acceptances_in(sources: &Sources, path: &Path) -> Result<Acceptances> {
    match sources.read(path) {
        Ok(file) => Acceptances::parse(&file),
        Err(ReadError::Missing) => Ok(Acceptances::NONE),
        Err(error) => Err(Failure::new(format!("cannot use {}: {error}", path.display()))),
    }
}

/// It replaces only a file of its own kind.
fn record(acceptances: &Acceptances, path: &Path, places: report::Places) -> Result<()> {
    match Sources::default().read(path) {
        Ok(before) => {
            let mut text = acceptances.text();
            if !before.text.trim().is_empty() {
                let earlier = Acceptances::parse(&before)
                    .map_err(|failure| failure.help("it is left as it is: delete it to start again"))?;
                text = acceptances.text_after(&earlier, &before.text).unwrap_or(text);
            }
            saving::save(&Fixed { after: File::new(path, text), before, fixes: 1 }, &[], false, places)?;
        }
        Err(_) => saving::create(path, &acceptances.text(), false, places)?,
    }
    output::remark(format!("Recorded {} in {}.", count(acceptances.count(), "widening"), places.path(path)));
    Ok(())
}
