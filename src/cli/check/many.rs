//! `check` on several repositories. Each is judged alone, under its own configuration, so the order does not matter.

use std::path::PathBuf;

use rayon::prelude::*;

use super::arguments::Check;
use super::fixing;
use super::job::Job;
use crate::analysis::Analysis;
use crate::cli::{Status, output};
use crate::host::Environment;
use crate::project::Request;
use crate::source::{Result, Sources};

/// Each of `repositories` is the paths that were named in one.
pub(super) fn run(check: &Check, environment: Environment, repositories: Vec<Vec<PathBuf>>) -> Result<Status> {
    let request =
        |paths: Vec<PathBuf>| Request { paths, all_scopes: check.all_scopes, adopts_files: true, tracked: Vec::new() };
    let job_of = |paths: &Vec<PathBuf>| check.job(environment.clone(), request(paths.clone()));
    let mut status = Status::Passed;
    let mut note_failure = |failure| {
        output::failure(&failure);
        status = Status::Failed;
    };
    if check.fix || check.dry_run {
        let results: Vec<_> =
            repositories.iter().map(|paths| fixing::run(check, &job_of(paths)?, Sources::default(), None)).collect();
        let statuses: Vec<_> =
            results.into_iter().filter_map(|result| result.map_err(&mut note_failure).ok()).collect();
        return Ok(statuses.into_iter().fold(status, Ord::max));
    }
    let analyse = |paths: &Vec<PathBuf>| {
        let (job, sources) = (job_of(paths)?, Sources::work_tree(paths.first().unwrap_or(&environment.cwd))?);
        Ok(job.analyse(&job.load(&sources)))
    };
    let mut all = Analysis::default();
    for result in repositories.par_iter().map(analyse).collect::<Vec<Result<_>>>() {
        result.map_or_else(&mut note_failure, |analysis| all.extend(analysis));
    }
    let job = Job::for_many(environment.clone(), request(repositories.concat()));
    Ok(check.finish(&job, &all)?.max(status))
}
