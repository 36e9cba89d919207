//! `check --from-hook`: lints the file that Claude Code has just written.

use std::path::PathBuf;

use serde::Deserialize;

use super::arguments::Check;
use crate::analysis;
use crate::cli::Status;
use crate::cli::input::read_stdin;
use crate::config::Config;
use crate::host::Environment;
use crate::project::Request;
use crate::source::{Failure, Result, Sources, paths};

#[derive(Deserialize)]
struct WrittenFile {
    cwd: Option<PathBuf>,
    #[serde(default)]
    tool_input: serde_json::Value,
}

pub(super) fn run(check: &Check, environment: Environment) -> Result<Status> {
    let input: WrittenFile = serde_json::from_slice(&read_stdin()?).map_err(|error| {
        Failure::new(format!("standard input is not a hook's JSON (line {}, column {})", error.line(), error.column()))
            .help("--from-hook is for a PostToolUse hook of Claude Code")
    })?;
    let Some(written) = input.tool_input.get("file_path").and_then(|path| path.as_str()) else {
        return Ok(Status::Passed);
    };
    let path = paths::absolute(&paths::absolute(&environment.cwd, input.cwd.unwrap_or_default()), written);
    if !path.is_file() {
        return Ok(Status::Passed);
    }
    let (sources, request) = (Sources::default(), Request { paths: vec![path.clone()], ..Request::default() });
    let mut job = match check.job(environment.clone(), request.clone()) {
        Ok(job) => job,
        // A broken configuration is not news to someone who edits source code.
        Err(failure) => {
            let is_config = failure.span.as_ref().is_some_and(|span| span.path() == path);
            let is_ours =
                is_config || analysis::load(&sources, &environment, &Config::default(), &request).file_count() > 0;
            return if is_ours { Err(failure) } else { Ok(Status::Passed) };
        }
    };
    job.filter.only_file = Some(path);
    let analysis = job.analyse(&job.load(&sources));
    if !analysis.summary.reaches(check.fail_on) {
        return Ok(Status::Passed);
    }
    check.write_aside(&job, &analysis);
    // Only this status makes Claude Code show standard error to the model.
    Ok(Status::Failed)
}
