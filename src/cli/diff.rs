use std::sync::Arc;

use super::options::Options;
use super::{Status, output};
use crate::compare::Comparison;
use crate::host::Loader;
use crate::project::{Places, Request, Workspace};
use crate::report;
use crate::source::{Result, Revision, Sources, git};

#[derive(clap::Args)]
pub struct Diff {
    /// The git revision to compare the work tree with
    #[arg(default_value = "HEAD", value_name = "REV")]
    revision: String,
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
}

impl Diff {
    pub fn run(self) -> Result<Status> {
        let environment = self.options.environment()?.isolate();
        let cwd = &environment.cwd;
        let (old, new) = (Sources::at(Revision::open(cwd, &self.revision)?), Sources::default());
        // The change may be the one that mends a broken configuration.
        let (old_config, new_config) =
            (self.options.config(&old, cwd, cwd).unwrap_or_default(), self.options.config(&new, cwd, cwd)?);
        let old_loader = Loader::new(&old, &environment, Arc::clone(&old_config.extensions));
        let new_loader = Loader::new(&new, &environment, Arc::clone(&new_config.extensions));

        // Both sides get every project that either has, so that each has a session to be compared with.
        let request = Request { tracked: git::tracked_files(cwd)?, ..Request::default() };
        let (mut places, old_places) =
            (Places::find(&new_loader, &new_config, &request), Places::find(&old_loader, &old_config, &request));
        places.projects.extend(old_places.projects);
        places.plugin_roots.extend(old_places.plugin_roots);
        let before = Workspace::of_places(&old_loader, &old_config, &request, &places);
        let comparison = Comparison::new(&before, &Workspace::of_places(&new_loader, &new_config, &request, &places));

        let diff =
            report::diff::Diff { comparison: &comparison, revision: &self.revision, places: report::Places { cwd } };
        output::print(|out| match self.format {
            Format::Human => diff.write_human(out),
            Format::Json => diff.write_json(out),
            Format::Markdown => diff.write_markdown(out),
        })?;
        Ok(if self.fail_on_escalation && comparison.widens() { Status::Findings } else { Status::Passed })
    }
}
