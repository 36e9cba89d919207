use std::io;
use std::path::Path;
use std::sync::Arc;

use super::here::Here;
use super::options::Options;
use super::output::PlainFormat;
use super::saving::save;
use super::{Status, output};
use crate::finding::Edit;
use crate::fix::Fixed;
use crate::groups::grouped;
use crate::guard::{self, HookInput, Unusable, install};
use crate::host::hooks::guard::{EVENT, SKILL_EVENT, command, is_current};
use crate::host::transcripts;
use crate::host::{JsonFile, Layer, SettingsFile, layout};
use crate::report;
use crate::report::Places;
use crate::rules::wording::Worded;
use crate::source::{Failure, File, ReadError, Result, Sources, limits};
use crate::suggest::Replay;

#[derive(Default, clap::Parser)]
#[command(args_override_self = true, group = clap::ArgGroup::new("edit"))]
pub struct Guard {
    /// Add the hook to .claude/settings.json
    #[arg(long, group = "edit")]
    install: bool,
    /// Take it out again
    #[arg(long, group = "edit")]
    uninstall: bool,
    /// Show what it would have refused in this project's transcripts, under today's lists
    #[arg(long, conflicts_with = "edit")]
    replay: bool,
    /// How to print the replay
    #[arg(long, requires = "replay")]
    format: Option<PlainFormat>,
    /// Print the change as a patch, and write nothing
    #[arg(long, requires = "edit")]
    dry_run: bool,
    #[command(flatten)]
    options: Options,
}

impl Guard {
    pub fn run(self) -> Result<Status> {
        if self.install || self.uninstall {
            return self.edit_settings();
        }
        if self.replay {
            return self.replay();
        }
        let Some(reason) = self.reason_to_refuse() else { return Ok(Status::Passed) };
        output::remark(format!("lineup-lint guard refuses this call: {reason}"));
        // Only this status stops a call, and shows the model why.
        Ok(Status::Failed)
    }

    fn replay(&self) -> Result<Status> {
        let Here { session, environment, .. } = Here::load(&self.options)?.with_local_plugins();
        let runs =
            environment.user_dir().map(|folder| transcripts::runs(&folder, &environment.cwd)).unwrap_or_default();
        let by_agent = grouped(&runs, |run| run.agent.clone()).into_iter();
        let replays = by_agent
            .filter_map(|(id, runs)| Some(Replay::new(&session.resolve(session.winner(&id)?), &session, &runs)));
        let mut replays: Vec<_> = replays.collect();
        replays.sort_by_key(|replay| (std::cmp::Reverse(replay.refused()), replay.id.clone()));
        output::print(|out| match self.format {
            Some(PlainFormat::Json) => report::replay::write_json(&replays, out),
            Some(PlainFormat::Human) | None => report::replay::write_human(&replays, out),
        })
    }

    fn reason_to_refuse(&self) -> Option<String> {
        let input = match HookInput::read(io::stdin().lock()) {
            Ok(input) => input?,
            Err(Unusable::Malformed) => return Some("its input is not the JSON of a PreToolUse hook.".to_owned()),
            Err(Unusable::Oversized) => {
                return Some(format!("its input is larger than {} MiB. Split the call.", limits::FILE_BYTES >> 20));
            }
        };
        let configuration = |project: &Path| self.options.config(&Sources::default(), project, project);
        match self.options.environment().and_then(|environment| guard::judge(&input, environment, configuration)) {
            Ok(refusal) => refusal.map(|refusal| format!("{}. {}", refusal.what(), refusal.help().unwrap_or_default())),
            Err(failure) => Some(format!("{}. Stop, and tell the user to run `lineup-lint check`.", failure.message)),
        }
    }

    fn edit_settings(&self) -> Result<Status> {
        let here = Here::load(&self.options)?;
        let places = Places { cwd: &here.environment.cwd };
        let path = layout::config_folder(places.cwd).join(layout::SETTINGS);
        let name = places.path(&path);
        let cannot = |what: String| Failure::new(format!("cannot change {name}: {what}"));
        let (before, is_new) = match Sources::default().read(&path) {
            Ok(file) if file.is_utf8 => (file, false),
            Ok(_) => return Err(cannot("it is not UTF-8".to_owned())),
            Err(ReadError::Missing) => (File::new(&path, ""), true),
            Err(error) => return Err(cannot(error.to_string())),
        };
        let after = self.edited(&before, &command(here.session.main_agent().is_some()))?;
        if after.text == before.text {
            output::remark(format!(
                "The guard is {} in {name}.",
                if self.install { "already installed" } else { "not installed" }
            ));
        } else {
            let fixed = Fixed { before, after: Arc::clone(&after), fixes: 1 };
            let saved = match is_new {
                true => super::saving::create(&path, &after.text, self.dry_run, places),
                false => save(&fixed, here.environment.managed_folder().as_slice(), self.dry_run, places),
            };
            saved.map_err(|failure| cannot(failure.message))?;
            output::remark(match (self.install, self.dry_run) {
                (true, false) => {
                    format!("Installed the guard in {name}. Everyone who works here needs lineup-lint on the PATH.")
                }
                (false, false) => format!("Took the guard out of {name}."),
                (_, true) => format!("Would change {name}."),
            });
        }
        if self.install
            && (!here.session.settings.runs_hooks(&crate::host::Hooks::default())
                || settings_in(&after).is_some_and(|settings| settings.is_void))
        {
            output::remark(
                "The guard will not run: hooks are switched off, or Claude Code ignores the file. Run `lineup-lint check`.",
            );
            return Ok(Status::Findings);
        }
        Ok(Status::Passed)
    }

    fn edited(&self, before: &Arc<File>, command: &str) -> Result<Arc<File>> {
        if before.text.trim().is_empty() {
            return Ok(if self.install { before.with_text(install::fresh(command)) } else { Arc::clone(before) });
        }
        let parse = |file: Arc<File>| {
            JsonFile::parse(file).map_err(|problem| {
                Failure::new(format!("the settings are not valid: {}", problem.fault.what())).at(problem.span)
            })
        };
        let mut json = parse(Arc::clone(before))?;
        let is_current = |settings: SettingsFile| is_current(&settings.hooks, command);
        if self.install && settings_in(before).is_some_and(is_current) {
            return Ok(json.file);
        }
        while let Some(edit) = install::removal(&json) {
            json = parse(json.file.with_text(Edit::apply(&json.file.text, [&edit])))?;
        }
        if self.install {
            for event in [EVENT, SKILL_EVENT] {
                json = parse(
                    json.file.with_text(Edit::apply(&json.file.text, [&install::insertion(&json, event, command)?])),
                )?;
            }
        }
        Ok(json.file)
    }
}

fn settings_in(file: &Arc<File>) -> Option<SettingsFile> {
    let mut sources = Sources::default();
    sources.set_buffer(Arc::clone(file));
    SettingsFile::load(&sources, &file.path, Layer::Project)
}
