use std::path::Path;

use foldhash::HashMap;
use rayon::prelude::*;

use super::Status;
use super::here::Here;
use super::options::Options;
use super::output::{self, PlainFormat};
use super::saving::{save, save_all};
use crate::fix::settings;
use crate::host::{Definition, Scope, layout, transcripts};
use crate::report::Places;
use crate::report::suggest::Suggestions;
use crate::source::{Failure, Result, paths};
use crate::suggest::{MainSuggestion, Suggestion};
use crate::text::{code, count, did_you_mean, nearest};

#[derive(clap::Args)]
pub struct Suggest {
    /// `main` for the allow rules that would end the most prompts, or the agents to propose a `tools` line for
    /// [default: the agents of this repository]
    ids: Vec<String>,
    /// Put each proposal in its file
    #[arg(long)]
    write: bool,
    /// Print what --write would change, as a patch
    #[arg(long)]
    dry_run: bool,
    /// How to print the proposals
    #[arg(long, default_value = "human")]
    format: PlainFormat,
    #[command(flatten)]
    options: Options,
}

impl Suggest {
    pub fn run(self) -> Result<Status> {
        let here = Here::load(&self.options)?.with_local_plugins();
        let (session, cwd) = (&here.session, &here.environment.cwd);
        if self.ids.iter().any(|id| id == "main") && session.winner("main").is_none() {
            return self.for_main_session(&here);
        }
        let user_dir = here.environment.user_dir();
        let runs = user_dir.as_ref().map(|user_dir| transcripts::runs(user_dir, cwd)).unwrap_or_default();
        let mut by_agent = HashMap::<_, Vec<_>>::default();
        runs.iter().for_each(|run| by_agent.entry(run.agent.as_str()).or_default().push(run));
        let suggestions: Vec<_> = self
            .definitions(&here)?
            .into_par_iter()
            .map(|definition| {
                Suggestion::new(definition, session, by_agent.get(definition.id.as_str()).map_or(&[], Vec::as_slice))
            })
            .collect();

        let places = Places { cwd };
        let report = Suggestions {
            suggestions: &suggestions,
            is_guarded: suggestions.iter().any(|suggestion| suggestion.is_guarded),
            places,
        };
        if !self.dry_run {
            output::print(|out| match self.format {
                PlainFormat::Human => report.write_human(out),
                PlainFormat::Json => report.write_json(out),
            })?;
        }
        if !self.write && !self.dry_run {
            return Ok(Status::Passed);
        }
        let read_only: Vec<_> = user_dir
            .map(|user_dir| user_dir.join(layout::PLUGINS))
            .into_iter()
            .chain(here.environment.managed_folder())
            .collect();
        let (mut written, mut status) = (0, Status::Passed);
        for suggestion in suggestions.iter().filter(|suggestion| !suggestion.is_as_written()) {
            let saved = suggestion
                .applied()
                .map_err(Failure::new)
                .and_then(|fixed| save(&fixed, &read_only, self.dry_run, places));
            match saved {
                Ok(()) => written += 1,
                Err(failure) => {
                    output::remark(format!(
                        "Did not write {}: {}.",
                        places.path(&suggestion.definition.file.path),
                        failure.message
                    ));
                    status = if suggestion.is_incomplete { status } else { Status::Failed };
                }
            }
        }
        output::remark(format!("{} {}.", if self.dry_run { "Would write" } else { "Wrote" }, count(written, "file")));
        Ok(status)
    }

    fn for_main_session(&self, here: &Here) -> Result<Status> {
        let (cwd, sources) = (&here.environment.cwd, &here.sources);
        if self.ids.len() > 1 {
            return Err(
                Failure::new("`main` gets allow rules, and agents get `tools` lines").help("ask for `main` alone")
            );
        }
        let user_dir = here.environment.user_dir();
        let user_dir =
            user_dir.ok_or_else(|| Failure::new("the transcripts are personal files").help("leave out --isolated"))?;
        let suggestion = MainSuggestion::new(&here.session, &transcripts::main_sessions(&user_dir, cwd), sources);
        if !self.dry_run {
            output::print(|out| match self.format {
                PlainFormat::Human => suggestion.write_human(self.write, out),
                PlainFormat::Json => suggestion.write_json(out),
            })?;
        }
        if (self.write || self.dry_run) && !suggestion.proposed.is_empty() {
            let (path, places) = (layout::config_folder(cwd).join(layout::LOCAL_SETTINGS), Places { cwd });
            let add_all = |file| {
                suggestion
                    .proposed
                    .iter()
                    .try_fold(file, |file, one| settings::adding(file, "permissions.allow", &one.rule))
            };
            let file = settings::changed(sources, &path, add_all).ok_or_else(|| {
                Failure::new(format!("{} has no place for allow rules as it is", places.path(&path)))
                    .help("`lineup-lint check` says how to mend it")
            })?;
            save_all([&file].into_iter(), sources, self.dry_run, places)?;
            output::remark(format!(
                "{} {} to {}.",
                if self.dry_run { "Would add" } else { "Added" },
                count(suggestion.proposed.len(), "rule"),
                places.path(&path)
            ));
        }
        Ok(Status::Passed)
    }

    fn definitions<'a>(&self, here: &'a Here) -> Result<Vec<&'a Definition>> {
        let (roster, cwd) = (here.session.roster(), &here.environment.cwd);
        let root = paths::repository_root(cwd).unwrap_or(cwd);
        let is_ours = |path: &Path| {
            path.starts_with(root)
                && !here.config.excludes(path, false)
                && here.environment.user_dir().is_none_or(|user_dir| !path.starts_with(user_dir))
        };
        if self.ids.is_empty() {
            let ours: Vec<_> =
                roster.into_values().filter(|definition| definition.path().is_some_and(is_ours)).collect();
            let nothing = || {
                Failure::new("this repository has no agent to propose for")
                    .help("name one, as `lineup-lint agents` lists it")
            };
            return if ours.is_empty() { Err(nothing()) } else { Ok(ours) };
        }
        let find = |id: &String| match roster.get(id.as_str()) {
            Some(definition) if definition.scope() == Scope::BuiltIn => {
                Err(Failure::new(format!("{} is built in, so it has no list to narrow", code(id))))
            }
            Some(definition) => Ok(*definition),
            None => Err(Failure::new(format!("no agent here is called {}", code(id)))
                .help(did_you_mean(nearest(id, roster.keys().copied()).unwrap_or_default()))),
        };
        self.ids.iter().map(find).collect()
    }
}
