use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use indicatif::{ParallelProgressIterator, ProgressBar};
use rayon::prelude::*;

use super::options::Options;
use super::{Status, output};
use crate::audit::{self, Matrix};
use crate::finding::{Finding, RiskLevel, Severity};
use crate::host::Environment;
use crate::project::{Workflows, by_repository, opened_session};
use crate::report::audit::{AuditReport, Audited, Fleet};
use crate::report::{self, About, Places, Report, Summary};
use crate::source::{Failure, Result, Revision, Sources, paths};

/// With fewer repositories than this, a run is over before a progress bar could be read.
const MANY_REPOSITORIES: usize = 20;

#[derive(clap::Args)]
pub struct Audit {
    /// Repositories, plugins, or folders that hold repositories [default: the working directory]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Exit 1 on a risk of this level or above, or if a file cannot be read
    #[arg(long, value_name = "LEVEL")]
    fail_on: Option<RiskLevel>,
    /// Show a table of what each agent and skill can do in each session, and all that runs by itself
    #[arg(long)]
    matrix: bool,
    /// The managed settings of today. The report then says what moving to those of --managed-dir would do
    #[arg(long, value_name = "DIR")]
    managed_before: Option<PathBuf>,
    /// Read the configuration from this git revision
    #[arg(long, value_name = "REV")]
    config_from: Option<String>,
    /// List the risks that an [[exception]] waives
    #[arg(long)]
    show_waived: bool,
    /// How to print the page
    #[arg(long, default_value = "human")]
    format: AuditFormat,
    #[command(flatten)]
    options: Options,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum AuditFormat {
    Human,
    Json,
    /// For a review or a job summary
    Markdown,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Annotations for GitHub Actions
    Github,
}

impl Audit {
    pub fn run(self) -> Result<Status> {
        let environment = self.options.environment()?;
        let (places, has_color) = (Places { cwd: &environment.cwd }, output::has_color());
        if let Some(folder) = self.managed_before.as_ref().filter(|folder| !folder.is_dir()) {
            return Err(Failure::new(format!("--managed-before {} is not a folder", folder.display())));
        }
        let named: Vec<_> = self.paths.iter().map(|path| paths::absolute(&environment.cwd, path)).collect();
        let mut folders =
            by_repository(if named.is_empty() { std::slice::from_ref(&environment.cwd) } else { &named }).concat();
        folders.dedup();
        if let [folder] = &folders[..] {
            let audited = self.judge(folder, &environment, true)?;
            let report = AuditReport { audited: &audited, places, has_color, shows_waived: self.show_waived };
            output::print(|out| match (self.format, self.matrix) {
                (AuditFormat::Human, false) => report.write_human(out),
                (AuditFormat::Human, true) => report.write_matrix(out),
                (AuditFormat::Markdown, false) => report.write_markdown(out),
                (AuditFormat::Markdown, true) => {
                    report.write_markdown(out).and_then(|()| report.write_markdown_matrix(out))
                }
                (AuditFormat::Json, _) => report.write_json(out),
                (AuditFormat::Sarif | AuditFormat::Github, _) => self.write_findings(
                    std::slice::from_ref(&audited),
                    paths::repository_root(folder).unwrap_or(folder),
                    out,
                ),
            })?;
            return Ok(self.status(&audited));
        }

        let bar = if folders.len() < MANY_REPOSITORIES {
            ProgressBar::hidden()
        } else {
            ProgressBar::new(folders.len() as u64)
        };
        let (mut audited, mut failed): (Vec<_>, Vec<_>) =
            folders.par_iter().progress_with(bar.clone()).partition_map(|folder| {
                match self.judge(folder, &environment, false) {
                    Ok(audited) => rayon::iter::Either::Left(audited),
                    Err(failure) => rayon::iter::Either::Right((folder.clone(), failure)),
                }
            });
        bar.finish_and_clear();
        let counts = |audited: &Audited| {
            [RiskLevel::Critical, RiskLevel::High, RiskLevel::Medium].map(|level| audited.audit.count(level))
        };
        audited.sort_by_key(|audited| (Reverse(counts(audited)), audited.path.clone()));
        failed.sort_by(|(one, _), (other, _)| one.cmp(other));
        let fleet = Fleet { audited: &audited, failed: &failed, places, has_color };
        output::print(|out| match self.format {
            AuditFormat::Human => fleet.write_human(out),
            AuditFormat::Markdown => fleet.write_markdown(out),
            AuditFormat::Json => fleet.write_json(out),
            AuditFormat::Sarif | AuditFormat::Github => self.write_findings(&audited, &environment.cwd, out),
        })?;
        if matches!(self.format, AuditFormat::Sarif | AuditFormat::Github) {
            failed.iter().for_each(|(path, failure)| {
                output::remark(format!("{} was not read: {}", places.path(path), failure.message))
            });
        }
        let statuses = audited
            .iter()
            .map(|audited| if audited.audit.has_gaps() { Status::Findings } else { self.status(audited) });
        Ok(if failed.is_empty() { statuses.max().unwrap_or(Status::Passed) } else { Status::Failed })
    }

    fn judge(&self, folder: &Path, started: &Environment, is_alone: bool) -> Result<Audited> {
        let cwd = paths::real(folder).filter(|folder| folder.is_dir());
        let cwd =
            cwd.ok_or_else(|| Failure::new(format!("{} is not a folder", paths::display(&started.cwd, folder))))?;
        let sources = Sources::work_tree(&cwd)?;
        sources
            .entries(&cwd)
            .map_err(|error| Failure::new(format!("cannot read {}: {error}", paths::display(&started.cwd, folder))))?;
        let at_revision =
            self.config_from.as_ref().map(|name| Revision::open(&cwd, name).map(Sources::at)).transpose()?;
        let config = self.options.config(at_revision.as_ref().unwrap_or(&sources), &started.cwd, &cwd)?;
        let environment = Environment { cwd, ..started.clone() };
        let loader = config.loader(&sources, &environment);
        super::here::check_agents_flag(&loader)?;
        let workspace = audit::Audit::workspace(&loader, &config);
        let matrix = || {
            let terminal = opened_session(&loader, &config);
            Matrix::new(&terminal, &Workflows::around(&loader, &terminal), &sources)
        };
        let wants_matrix = is_alone && (self.matrix || self.format == AuditFormat::Json);
        let (audit, matrix) = rayon::join(|| audit::Audit::of(&workspace, &sources), || wants_matrix.then(matrix));
        let rollout = self.managed_before.as_ref().map(|managed| {
            let today =
                Environment { managed_dir: Some(paths::absolute(&started.cwd, managed)), ..environment.clone() };
            let before = audit::Audit::workspace(&config.loader(&sources, &today), &config);
            audit::rollout([(&before, &audit::Audit::of(&before, &sources)), (&workspace, &audit)])
        });
        let is_evidence = matches!(self.format, AuditFormat::Json | AuditFormat::Sarif);
        let about = if is_evidence { About::of(&environment.cwd, &config) } else { About::program() };
        if is_alone {
            // The process is about to end, so there is no need to free every file.
            std::mem::forget(workspace);
        }
        Ok(Audited { path: folder.to_owned(), audit, about, matrix, rollout })
    }

    fn status(&self, audited: &Audited) -> Status {
        let fails = |least| audited.audit.gravest() >= Some(least) || audited.audit.has_gaps();
        if self.fail_on.is_some_and(fails) { Status::Findings } else { Status::Passed }
    }

    /// The findings behind the risks, each as severe as its level. Paths are written from `root`.
    fn write_findings(&self, audited: &[Audited], root: &Path, out: &mut dyn std::io::Write) -> std::io::Result<()> {
        let ranked = |finding: &Finding| {
            let severity = match finding.risk.as_ref().map(|risk| risk.level) {
                Some(RiskLevel::Critical) => Severity::Error,
                Some(RiskLevel::High) => Severity::Warning,
                _ => Severity::Note,
            };
            Finding { severity, ..finding.clone() }
        };
        let findings: Vec<_> = audited.iter().flat_map(|audited| &audited.audit.findings).map(ranked).collect();
        let about = if let [only] = audited { only.about.clone() } else { About::program() };
        let report = Report {
            findings: &findings,
            waived: &[],
            summary: Summary::default(),
            about,
            places: Places { cwd: root },
            root: root.to_owned(),
            shows_notes: true,
            is_verbose: true,
            has_color: false,
        };
        report
            .write(if self.format == AuditFormat::Sarif { report::Format::Sarif } else { report::Format::Github }, out)
    }
}
