use super::Status;
use super::here::Here;
use super::launch::LaunchFlags;
use super::options::Options;
use super::output;

use crate::host::{Session, models_by_agent};
use crate::lineup::Complexity;
use crate::report::Places;
use crate::report::agents::Roster;

use crate::source::{Failure, Result};
use crate::text::{code, did_you_mean, nearest};

#[derive(clap::Args)]
pub struct Agents {
    /// Explain this agent's tools and model, and which file wins
    id: Option<String>,
    /// How to print the agents
    #[arg(long, default_value = "human")]
    format: AgentsFormat,
    /// Show the model that Lineup picks for a task of this complexity
    #[arg(long)]
    complexity: Option<Complexity>,
    #[command(flatten)]
    launch: LaunchFlags,
    #[command(flatten)]
    options: Options,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum AgentsFormat {
    Human,
    Json,
    /// A table and a graph, for a README or a job summary
    Markdown,
}

impl Agents {
    pub fn run(self) -> Result<Status> {
        let Here { environment, session, lineup, sources, .. } =
            Here::load(&self.options)?.with_local_plugins().launched(&self.launch)?;
        let places = Places { cwd: &environment.cwd };
        let definitions = match &self.id {
            Some(id) => vec![session.winner(id).ok_or_else(|| unknown(id, &session, places))?],
            None => session.roster().into_values().collect(),
        };
        let agents = definitions.into_iter().map(|definition| session.resolve(definition)).collect();
        let roster = Roster {
            session: &session,
            sources: &sources,
            agents,
            models: models_by_agent(&session),
            lineup: lineup.as_ref(),
            complexity: self.complexity,
            places,
        };
        output::print(|out| match (self.format, &self.id) {
            (AgentsFormat::Json, _) => roster.write_json(out),
            (AgentsFormat::Markdown, _) => roster.write_markdown(out),
            (AgentsFormat::Human, Some(_)) => roster.write_details(out),
            (AgentsFormat::Human, None) => roster.write_table(out),
        })?;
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
