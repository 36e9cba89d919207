use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::options::Options;
use super::{Status, fixing, hook, output};
use crate::analysis::{self, Analysis};
use crate::compare::Baseline;
use crate::config::{self, Config};
use crate::finding::{Rule, Severity};
use crate::host::Environment;
use crate::project::{Request, Workspace};
use crate::report::{Format, Places, Report};
use crate::rules::{self, RuleFilter};
use crate::source::wording::all_of;
use crate::source::{Failure, File, Result, Revision, Sources, git, limits, paths};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("fixing").multiple(true))]
pub struct Check {
    /// Files and folders to check, or `-` for standard input [default: the working directory]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The path that standard input stands for
    #[arg(long, value_name = "PATH")]
    stdin_filename: Option<PathBuf>,
    /// Report on everything that is loaded, not only on the paths
    #[arg(long)]
    all_scopes: bool,
    /// Pass when there is nothing to check
    #[arg(long)]
    allow_empty: bool,
    /// Run as a Claude Code hook: its JSON on standard input, findings on standard error, exit 2
    #[arg(long, conflicts_with_all = ["paths", "stdin_filename", "fixing"])]
    from_hook: bool,

    /// Run only these rules or groups
    #[arg(long, value_name = "RULE", value_delimiter = ',', help_heading = "Rules")]
    select: Vec<String>,
    /// Do not run these rules or groups
    #[arg(long, value_name = "RULE", value_delimiter = ',', help_heading = "Rules")]
    ignore: Vec<String>,
    /// Exit 1 on a finding of this severity or above
    #[arg(long, value_name = "SEVERITY", default_value = "error", help_heading = "Rules")]
    pub(super) fail_on: Severity,
    /// Report only findings that this git revision did not have
    #[arg(long, value_name = "REV", help_heading = "Rules")]
    new_since: Option<String>,
    /// Read the configuration from this git revision
    #[arg(long, value_name = "REV", help_heading = "Rules")]
    config_from: Option<String>,

    /// Apply the fixes that leave every agent as it is
    #[arg(long, group = "fixing", help_heading = "Fixes")]
    fix: bool,
    /// Also apply the fixes that change an agent to what its author meant
    #[arg(long, requires = "fixing", help_heading = "Fixes")]
    pub(super) unsafe_fixes: bool,
    /// Print the fixes as a patch, and write nothing
    #[arg(long, group = "fixing", help_heading = "Fixes")]
    pub(super) dry_run: bool,

    /// How to print the findings
    #[arg(long, default_value = "human", help_heading = "Output")]
    format: Format,
    /// Show notes too
    #[arg(long, help_heading = "Output")]
    show_notes: bool,
    /// Show every finding in full, however often its rule repeats
    #[arg(long, short, help_heading = "Output")]
    verbose: bool,
    /// Only count the findings of each rule
    #[arg(long, help_heading = "Output")]
    statistics: bool,

    #[command(flatten)]
    pub(super) options: Options,
}

/// Everything but the files' contents, which fixes change.
pub(super) struct Job {
    pub environment: Environment,
    pub config: Config,
    pub request: Request,
    pub filter: RuleFilter,
    baseline: Option<Baseline>,
}

impl Check {
    pub fn run(self) -> Result<Status> {
        self.select.iter().chain(&self.ignore).try_for_each(|name| config::check_selector(name))?;
        let environment = self.options.environment()?;
        if self.from_hook {
            return hook::run(&self, environment);
        }
        let mut sources = Sources::default();
        let (paths, buffer) = self.resolve_paths(&environment.cwd, &mut sources)?;
        let job = self.job(
            environment,
            Request { paths, all_scopes: self.all_scopes, adopts_files: true, tracked: Vec::new() },
        )?;
        if self.fix || self.dry_run {
            return fixing::run(&self, &job, sources, buffer.as_deref());
        }
        let workspace = job.load(&sources);
        let analysis = job.analyse(&workspace);
        let status = self.finish(&job, &analysis);
        // The process is about to end, and freeing every file first would take a tenth of the run.
        std::mem::forget((workspace, analysis));
        status
    }

    pub(super) fn job(&self, environment: Environment, mut request: Request) -> Result<Job> {
        let start = request.paths.first().unwrap_or(&environment.cwd).clone();
        let policy_sources =
            self.config_from.as_ref().map(|name| Revision::open(&start, name).map(Sources::at)).transpose()?;
        let config = self.options.config(&policy_sources.unwrap_or_default(), &environment.cwd, &start)?;
        match &self.config_from {
            Some(_) => request.tracked = git::tracked_files(git::root_of(&start)?)?,
            None => config.check_agent_dirs()?,
        }
        let filter = RuleFilter { select: self.select.clone(), ignore: self.ignore.clone(), only_file: None };
        let mut job = Job { environment, config, request, filter, baseline: None };
        if let Some(name) = &self.new_since {
            let revision = Revision::open(&start, name)?;
            let renames: HashMap<_, _> = git::renames(&revision.root, &revision.commit)?.into_iter().collect();
            job.baseline = Some(Baseline::new(&rules::check(&job.load(&Sources::at(revision)), &job.filter), &renames));
        }
        Ok(job)
    }

    /// Prints the report, and gives the exit status.
    pub(super) fn finish(&self, job: &Job, analysis: &Analysis) -> Result<Status> {
        let status = self.status(job, analysis)?;
        let report = self.report(job, analysis, output::has_color());
        output::print(|out| match self.statistics {
            true => report.summary.write_statistics(self.format == Format::Json, out),
            false => report.write(self.format, out),
        })?;
        if matches!(self.format, Format::Concise | Format::Github) && !self.statistics {
            output::remark(&report.summary);
        }
        Ok(status)
    }

    pub(super) fn status(&self, job: &Job, Analysis { findings, summary }: &Analysis) -> Result<Status> {
        if summary.files == 0 && findings.is_empty() && !self.allow_empty {
            let searched = job.request.paths.iter().chain(job.request.paths.is_empty().then_some(&job.environment.cwd));
            let help = "it looks for .claude/, .claude-plugin/ and .lineup/; for agents kept elsewhere, name the files or set `agent-dirs`; `--allow-empty` lets this pass";
            return Err(Failure::new(format!(
                "found nothing to check in {}",
                searched.map(|path| path.display().to_string()).collect::<Vec<_>>().join(", ")
            ))
            .help(help));
        }
        Ok(if summary.reaches(self.fail_on) { Status::Findings } else { Status::Passed })
    }

    /// For standard error, when standard output is taken.
    pub(super) fn write_aside(&self, job: &Job, analysis: &Analysis) {
        self.report(job, analysis, false).write(self.format, &mut std::io::stderr()).ok();
    }

    fn report<'a>(&self, job: &'a Job, analysis: &'a Analysis, has_color: bool) -> Report<'a> {
        let cwd = &job.environment.cwd;
        let selects_note =
            self.select.iter().any(|name| Rule::named(name).is_some_and(|rule| rule.severity() == Severity::Note));
        let shows_notes = self.show_notes || self.fail_on == Severity::Note || selects_note;
        let mut summary = analysis.summary.clone();
        summary.hides_notes = !shows_notes && !self.statistics;
        let root = paths::repository_root(job.request.paths.first().unwrap_or(cwd)).unwrap_or(cwd).to_owned();
        Report {
            findings: &analysis.findings,
            summary,
            places: Places { cwd },
            root,
            shows_notes,
            is_verbose: self.verbose || self.from_hook,
            has_color,
        }
    }

    /// The absolute paths, and the one among them that standard input stands for.
    fn resolve_paths(&self, cwd: &Path, sources: &mut Sources) -> Result<(Vec<PathBuf>, Option<PathBuf>)> {
        let (stdin, named): (Vec<_>, Vec<_>) = self.paths.iter().partition(|path| *path == Path::new("-"));
        let mut found: Vec<_> =
            named.into_iter().flat_map(|path| expand_wildcards(path)).map(|path| paths::absolute(cwd, path)).collect();
        let missing: Vec<_> = found
            .iter()
            .filter(|path| path.symlink_metadata().is_err())
            .map(|path| paths::display(cwd, path))
            .collect();
        if !missing.is_empty() {
            return Err(Failure::new(format!(
                "{} {} not exist",
                all_of(&missing),
                if missing.len() == 1 { "does" } else { "do" }
            )));
        }
        let buffer = self.stdin_filename.as_ref().map(|path| paths::absolute(cwd, path));
        match &buffer {
            Some(path) => {
                sources.set_buffer(File::new(path, read_stdin()?));
                found.insert(0, path.clone());
            }
            None if stdin.is_empty() => {}
            None => {
                return Err(Failure::new("`-` needs --stdin-filename")
                    .help("a file is judged in its context, so it needs a path"));
            }
        }
        Ok((found, buffer))
    }
}

impl Job {
    pub fn load(&self, sources: &Sources) -> Workspace<'_> {
        analysis::load(sources, &self.environment, &self.config, &self.request)
    }

    pub fn analyse(&self, workspace: &Workspace) -> Analysis {
        Analysis::new(workspace, &self.filter, self.baseline.as_ref())
    }
}

/// Reads one byte past the limit at most, which is enough to refuse it.
pub(super) fn read_stdin() -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = std::io::stdin().take(limits::FILE_BYTES + 1).read_to_end(&mut bytes);
    read.map(|_| bytes).map_err(|error| Failure::new(format!("cannot read standard input: {error}")))
}

/// Windows shells leave wildcards to the program.
fn expand_wildcards(path: &Path) -> Vec<PathBuf> {
    let pattern = path.to_str().filter(|text| cfg!(windows) && text.contains(['*', '?']));
    let matches: Vec<_> =
        pattern.and_then(|pattern| glob::glob(pattern).ok()).into_iter().flatten().flatten().collect();
    if matches.is_empty() { vec![path.to_owned()] } else { matches }
}
