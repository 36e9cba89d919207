//! `check --fix` and `--dry-run`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::arguments::Check;
use super::job::Job;
use crate::analysis::FIX_ROUNDS;
use crate::cli::{Status, output};
use crate::fix::{self, Fixed, Written};
use crate::report::Places;
use crate::source::{Failure, Result, Sources};
use crate::text::count;

/// `buffer` is the path that standard input stands for.
pub(super) fn run(check: &Check, job: &Job, mut sources: Sources, buffer: Option<&Path>) -> Result<Status> {
    let places = Places { cwd: &job.environment.cwd };
    let (files, tidied) = settle(job, sources.clone(), check.unsafe_fixes);
    if check.dry_run {
        let status = check.status(job, &job.analyse(&job.load(&sources)))?;
        output::print(|out| {
            // `git apply` does not follow links.
            let name = |fixed: &Fixed| {
                places.path(
                    &Some(sources.canonical(&fixed.before.path))
                        .filter(|real| real.starts_with(places.cwd))
                        .unwrap_or(fixed.before.path.clone()),
                )
            };
            files.values().try_for_each(|fixed| out.write_all(fix::patch(fixed, &name(fixed)).as_bytes()))
        })?;
        output::remark(format!(
            "Would fix {} in {}.",
            count(files.values().map(|fixed| fixed.fixes).sum(), "finding"),
            count(files.len(), "file")
        ));
        return Ok(status);
    }

    let read_only = job.load(&sources).read_only;
    let (mut fixes, mut has_failed) = (0, false);
    for (path, fixed) in &files {
        let written = if Some(path.as_path()) == buffer { Ok(Written::Done) } else { fix::write(fixed, &read_only) };
        match written {
            Ok(Written::Done) => {
                fixes += fixed.fixes;
                tidied
                    .get(path)
                    .into_iter()
                    .for_each(|counts| output::remark(format!("Tidied {}, which had {counts}.", places.path(path))));
                sources.set_buffer(fixed.after.clone());
            }
            Ok(Written::Skipped(reason)) => output::remark(format!("Did not fix {}: {reason}.", places.path(path))),
            Err(error) => {
                output::failure(&Failure::new(format!(
                    "cannot write {}, which is unchanged: {error}",
                    places.path(path)
                )));
                has_failed = true;
            }
        }
    }
    let mut analysis = job.analyse(&job.load(&sources));
    analysis.summary.fixed = fixes;
    let status = match buffer.and_then(|path| sources.buffer(path)) {
        None => check.finish(job, &analysis)?,
        Some(file) if !file.is_utf8 => return Err(Failure::new("cannot fix standard input: it is not valid UTF-8")),
        Some(file) => {
            output::print(|out| out.write_all(file.contents().as_bytes()))?;
            check.write_aside(job, &analysis);
            check.status(job, &analysis)?
        }
    };
    Ok(if has_failed { Status::Failed } else { status })
}

/// Applies fixes in memory until none is left.
fn settle(
    job: &Job,
    mut sources: Sources,
    allows_unsafe: bool,
) -> (BTreeMap<PathBuf, Fixed>, BTreeMap<PathBuf, String>) {
    let mut tidied = BTreeMap::new();
    let mut files: BTreeMap<PathBuf, Fixed> = BTreeMap::new();
    for _ in 0..FIX_ROUNDS {
        let (round, lists) = job.fix_once(&job.load(&sources), allows_unsafe);
        for finding in lists {
            tidied.entry(finding.path().to_owned()).or_insert(finding.message);
        }
        if round.is_empty() {
            break;
        }
        for mut fixed in round {
            sources.set_buffer(fixed.after.clone());
            if let Some(earlier) = files.remove(&fixed.before.path) {
                fixed = Fixed { before: earlier.before, fixes: earlier.fixes + fixed.fixes, ..fixed };
            }
            files.insert(fixed.before.path.clone(), fixed);
        }
    }
    // A file that links lead to is fixed once.
    let mut seen = HashSet::default();
    files.retain(|path, _| seen.insert(Sources::default().canonical(path)));
    (files, tidied)
}
