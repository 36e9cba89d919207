use std::sync::Arc;

use super::Status;
use super::options::Options;
use super::output::{self, PlainFormat};
use crate::config::Config;
use crate::host::layout;
use crate::host::{Environment, Loader, Scope, Session};
use crate::lineup::{self, Complexity, Setup};
use crate::report::Places;
use crate::report::agents::Roster;
use crate::rules::wording::Worded;
use crate::source::{Failure, Result, Sources};
use crate::text::{code, did_you_mean, nearest};

#[derive(clap::Args)]
pub struct Agents {
    /// Explain this agent's tools and model, and which file wins
    id: Option<String>,
    /// How to print the agents
    #[arg(long, default_value = "human")]
    format: PlainFormat,
    /// Show the model that Lineup picks for a task of this complexity
    #[arg(long)]
    complexity: Option<Complexity>,
    #[command(flatten)]
    options: Options,
}

/// What Claude Code would have if it started in the working directory.
pub(super) struct Here {
    pub environment: Environment,
    pub session: Session,
    pub lineup: Option<Setup>,
}

impl Here {
    pub fn load(options: &Options) -> Result<Self> {
        let (sources, environment) = (Sources::default(), options.environment()?);
        let Config { extensions, agent_dirs, .. } = options.config(&sources, &environment.cwd, &environment.cwd)?;
        let loader = Loader::new(&sources, &environment, Arc::clone(&extensions));
        if let Some(problem) = loader.flag.as_ref().and_then(|flag| flag.problems.first()) {
            return Err(Failure::new(format!(
                "Claude Code does not start with this `--agents`: {}",
                problem.fault.what()
            ))
            .at(problem.span.clone()));
        }
        let mut session = loader.session(Some(&environment.cwd), &environment);
        agent_dirs.iter().for_each(|folder| session.add_folder(loader.folder(&folder.value, Scope::Project)));
        let lineup = Setup::load(
            &sources,
            &environment,
            &environment.cwd,
            session.plugins.iter().find(|plugin| lineup::is_lineup(plugin)),
        );
        Ok(Self { environment, session, lineup })
    }
}

impl Agents {
    pub fn run(self) -> Result<Status> {
        let Here { environment, session, lineup } = Here::load(&self.options)?;
        let places = Places { cwd: &environment.cwd };
        let definitions = match &self.id {
            Some(id) => vec![session.winner(id).ok_or_else(|| unknown(id, &session, places))?],
            None => session.roster().into_values().collect(),
        };
        let agents = definitions.into_iter().map(|definition| session.resolve(definition)).collect();
        let roster = Roster { session: &session, agents, lineup: lineup.as_ref(), complexity: self.complexity, places };
        output::print(|out| match (self.format, &self.id) {
            (PlainFormat::Json, _) => roster.write_json(out),
            (PlainFormat::Human, Some(_)) => roster.write_details(out),
            (PlainFormat::Human, None) => roster.write_table(out),
        })?;
        if environment.plugin_dirs.is_empty() && layout::plugin_manifest(&environment.cwd).exists() {
            output::remark(
                "This folder is a plugin, which Claude Code does not load just by starting here: add `--plugin-dir .`",
            );
        }
        Ok(Status::Passed)
    }
}

fn unknown(id: &str, session: &Session, places: Places) -> Failure {
    let failure = Failure::new(format!("no agent here is called {}", code(id)));
    let roster = session.roster();
    let prefixed = roster.keys().copied().find(|known| known.rsplit(':').next() == Some(id));
    match session.all_folders().flat_map(|folder| &folder.definitions).find(|definition| definition.id == id) {
        Some(skipped) => {
            failure.help(format!("Claude Code skips {}; `lineup-lint check` says why", places.path(&skipped.file.path)))
        }
        None => {
            failure.help(did_you_mean(prefixed.or_else(|| nearest(id, roster.keys().copied())).unwrap_or_default()))
        }
    }
}
