use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::options::Options;
use super::{Status, output};
use crate::compare::{self, Comparison, Side};
use crate::config::{self, Config};
use crate::host::{Environment, layout};
use crate::project::{Places, Request, Workspace};
use crate::report;
use crate::source::{Result, Revision, Sources, git, paths};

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
        let comparison = self.compare(&environment)?;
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

    fn compare(&self, environment: &Environment) -> Result<Comparison> {
        let cwd = &environment.cwd;
        let root = git::root_of(cwd)?;
        let (revision, (index, touched)) =
            rayon::join(|| Revision::open(cwd, &self.revision), || (git::index(root), git::touched_files(root)));
        let (index, touched) = (index?, touched?);
        let revision = Arc::new(revision?.sharing_unchanged(&index, &touched));
        let old = Sources::at(Arc::clone(&revision));
        let new = if self.staged { Sources::at(Revision::staged(cwd)?) } else { Sources::work_tree(cwd)? };
        // The change may be the one that mends a broken configuration.
        let (old_config, new_config) =
            (self.options.config(&old, cwd, cwd).unwrap_or_default(), self.options.config(&new, cwd, cwd)?);

        let tracked: Vec<_> = index.iter().map(|listed| listed.path.clone()).collect();
        let named = |name: &str| -> BTreeSet<PathBuf> {
            revision
                .paths()
                .chain(tracked.iter().map(PathBuf::as_path))
                .filter(|path| path.ends_with(name))
                .map(Path::to_owned)
                .collect()
        };
        let folders_with = |name: &str| -> BTreeSet<PathBuf> {
            let files = named(name)
                .into_iter()
                .filter(|file| !(old_config.excludes(file, false) && new_config.excludes(file, false)));
            files
                .filter_map(|file| Some(file.parent()?.to_owned()))
                .filter(|folder| folder.starts_with(cwd) || cwd.starts_with(folder))
                .collect()
        };
        let (with_servers, with_policy) = (folders_with(layout::MCP_CONFIG), folders_with(config::FILE_NAME));
        let environments = [
            named(layout::LOCAL_SETTINGS),
            tracked.iter().filter(|path| path.ends_with(layout::LOCAL_SETTINGS)).cloned().collect(),
        ]
        .map(|locals| Environment { shared_locals: Arc::new(locals), ..environment.clone() });
        let old_loader = old_config.loader(&old, &environments[0]);
        let new_loader = new_config.loader(&new, &environments[1]);

        // Both sides get every project that either has, so that each has a session to be compared with.
        let request = Request { tracked, ..Request::default() };
        let (mut places, old_places) =
            (Places::find(&new_loader, &new_config, &request), Places::find(&old_loader, &old_config, &request));
        places.projects.extend(old_places.projects.into_iter().chain(with_servers));
        places.plugin_roots.extend(old_places.plugin_roots);
        let before = Workspace::of_places(&old_loader, &old_config, &request, &places);
        let after = Workspace::of_places(&new_loader, &new_config, &request, &places);
        let mut comparison = Comparison::new(&Side::new(&before, &old, root), &Side::new(&after, &new, root));
        for package in with_policy
            .iter()
            .filter(|folder| *folder != cwd && folder.starts_with(cwd) && places.projects.contains(*folder))
        {
            let find = |sources| Config::find(sources, package, new_config.rules);
            comparison.add_policy(&find(&old).unwrap_or_default(), &find(&new).unwrap_or_default(), &after);
        }
        comparison.unreadable = compare::unreadable(&revision, [&old, &new], &index);
        // The process is about to end, so there is no need to free every file.
        std::mem::forget((before, after));
        Ok(comparison)
    }
}
