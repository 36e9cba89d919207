use super::options::Options;
use super::{Status, output};
use crate::compare::Comparison;
use crate::report;
use crate::source::{Result, Sources, paths};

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
    format: Format,
    /// Exit 1 if anything widened
    #[arg(long)]
    fail_on_escalation: bool,
    #[command(flatten)]
    options: Options,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Human,
    Json,
    /// For a pull request
    Markdown,
    /// An annotation for each widening, for GitHub Actions
    Github,
}

impl Diff {
    pub fn run(self) -> Result<Status> {
        let environment = self.options.environment()?.isolate();
        let find_config = |sources: &Sources| self.options.config(sources, &environment.cwd, &environment.cwd);
        let comparison = Comparison::since(&self.revision, self.staged, &environment, find_config)?;
        let cwd = match self.format {
            // GitHub places an annotation by its path from the repository's root.
            Format::Github => paths::repository_root(&environment.cwd).unwrap_or(&environment.cwd),
            _ => &environment.cwd,
        };
        let diff =
            report::diff::Diff { comparison: &comparison, revision: &self.revision, places: report::Places { cwd } };
        output::print(|out| match self.format {
            Format::Human => diff.write_human(out),
            Format::Json => diff.write_json(out),
            Format::Markdown => diff.write_markdown(out),
            Format::Github => diff.write_annotations(self.fail_on_escalation, out),
        })?;
        Ok(if self.fail_on_escalation && comparison.widens() { Status::Findings } else { Status::Passed })
    }
}
