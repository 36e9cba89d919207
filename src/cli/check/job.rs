//! One run of `check`: what it needs, and how its result is told.

use crate::fix::{Fixed, Fixer};
use std::sync::OnceLock;

use foldhash::HashMap;

use super::arguments::Check;
use crate::analysis::{self, Analysis};
use crate::cli::{Status, output};
use crate::compare::Baseline;
use crate::config::Config;
use crate::finding::{Finding, Fix, Severity};
use crate::host::Environment;
use crate::project::{Request, Workspace};
use crate::report::{About, Format, Places, Report};
use crate::rules::{self, Purpose, RuleFilter};
use crate::source::{Failure, Result, Revision, Sources, git, paths};

/// Everything but the files' contents, which fixes change.
pub(super) struct Job {
    pub environment: Environment,
    pub config: Config,
    pub request: Request,
    pub filter: RuleFilter,
    baseline: Option<Baseline>,
    about: OnceLock<About>,
    /// It only reports what the jobs of several repositories have found.
    pub is_for_many: bool,
}

impl Check {
    pub(super) fn job(&self, environment: Environment, mut request: Request) -> Result<Job> {
        let start = request.paths.first().unwrap_or(&environment.cwd).clone();
        let policy_sources =
            self.config_from.as_ref().map(|name| Revision::open(&start, name).map(Sources::at)).transpose()?;
        let policy_sources = policy_sources.map_or_else(|| Sources::work_tree(&start), Ok)?;
        let config = self.options.config(&policy_sources, &environment.cwd, &start)?;
        match &self.config_from {
            Some(_) => request.tracked = git::tracked_files(git::root_of(&start)?)?,
            None => config.check_agent_dirs()?,
        }
        let purpose =
            if self.show_notes || self.fail_on == Severity::Note { Purpose::CheckWithNotes } else { Purpose::Check };
        let filter = RuleFilter { select: self.select.clone(), ignore: self.ignore.clone(), only_file: None, purpose };
        let mut job =
            Job { environment, config, request, filter, baseline: None, about: OnceLock::new(), is_for_many: false };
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

    pub(super) fn status(&self, job: &Job, Analysis { findings, summary, .. }: &Analysis) -> Result<Status> {
        if summary.files == 0 && findings.is_empty() && !self.allow_empty {
            let searched = job.request.paths.iter().chain(job.request.paths.is_empty().then_some(&job.environment.cwd));
            let help = "it looks for .claude/, .claude-plugin/, .lineup/ and workflows that run Claude Code; for agents kept elsewhere, name the files or set `agent-dirs`; `--allow-empty` lets this pass";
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

    /// The commit comes from git, so it is asked for only in the formats that name it.
    pub(super) fn about<'a>(&self, job: &'a Job) -> &'a About {
        job.about.get_or_init(|| match self.format {
            Format::Json | Format::Sarif if !job.is_for_many => {
                About::of(job.request.paths.first().unwrap_or(&job.environment.cwd), &job.config)
            }
            _ => About::program(),
        })
    }

    fn report<'a>(&self, job: &'a Job, analysis: &'a Analysis, has_color: bool) -> Report<'a> {
        let cwd = &job.environment.cwd;
        let selects_note =
            self.select.iter().any(|name| rules::named(name).is_some_and(|rule| rule.severity == Severity::Note));
        let shows_notes = self.show_notes || self.fail_on == Severity::Note || selects_note;
        let mut summary = analysis.summary.clone();
        summary.hides_notes = !shows_notes && !self.statistics;
        let first = if job.is_for_many { cwd } else { job.request.paths.first().unwrap_or(cwd) };
        let root = paths::repository_root(first).unwrap_or(cwd).to_owned();
        let about = self.about(job).clone();
        Report {
            findings: &analysis.findings,
            waived: if self.show_waived { &analysis.waived } else { &[] },
            about,
            summary,
            places: Places { cwd },
            root,
            shows_notes,
            is_verbose: self.verbose || self.from_hook,
            has_color,
        }
    }
}

impl Job {
    pub fn for_many(environment: Environment, request: Request) -> Self {
        Self {
            environment,
            config: Config::default(),
            request,
            filter: RuleFilter::default(),
            baseline: None,
            about: OnceLock::new(),
            is_for_many: true,
        }
    }

    pub fn load(&self, sources: &Sources) -> Workspace<'_> {
        analysis::load(sources, &self.environment, &self.config, &self.request)
    }

    /// The fixed files, and the findings about allow lists that were tidied.
    pub fn fix_once(&self, workspace: &Workspace, allows_unsafe: bool) -> (Vec<Fixed>, Vec<Finding>) {
        let mut findings = rules::check(workspace, &self.filter);
        analysis::subtract(self.baseline.as_ref(), &mut findings);
        let fixed = Fixer::new(workspace).apply(&findings, allows_unsafe);
        // The other fixes are small. One that removes many rules at once is worth a line of its own.
        findings.retain(|finding| {
            paths::extension(finding.path()) == "json" && finding.fix.as_ref().is_some_and(Fix::is_safe)
        });
        (fixed, findings)
    }

    pub fn analyse(&self, workspace: &Workspace) -> Analysis {
        Analysis::new(workspace, &self.filter, self.baseline.as_ref())
    }
}
