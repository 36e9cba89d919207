use super::Status;
use super::here::Here;
use super::options::Options;
use super::output::{self, PlainFormat};
use crate::host::Scope;
use crate::host::teams::{Display, Switch, TeamState};
use crate::lineup::TeamsMode;
use crate::report::{self, Places};
use crate::source::{Result, Sources};

#[derive(clap::Args)]
pub struct Teams {
    /// How to print the report
    #[arg(long, default_value = "human")]
    format: PlainFormat,
    #[command(flatten)]
    options: Options,
}

impl Teams {
    pub fn run(self) -> Result<Status> {
        let Here { environment, session, lineup, .. } = Here::load(&self.options)?;
        let switch = Switch::of(&session.settings);
        let stated_columns = environment.variables.get("COLUMNS").and_then(|columns| columns.parse().ok());
        let columns = stated_columns.or_else(|| terminal_size::terminal_size().map(|(width, _)| width.0));
        let definitions = session.roster().into_values().filter(|definition| definition.scope() != Scope::BuiltIn);
        let report = report::teams::Teams {
            lineup: lineup.map(|_| TeamsMode::new(switch.is_on, &session.extensions, columns)),
            switch,
            display: Display::of(&session.settings, &environment.variables),
            agents: definitions.map(|definition| session.resolve(definition)).collect(),
            state: &environment
                .user_dir()
                .map(|user_dir| TeamState::load(&Sources::default(), &user_dir))
                .unwrap_or_default(),
            places: Places { cwd: &environment.cwd },
        };
        output::print(|out| match self.format {
            PlainFormat::Human => report.write_human(out),
            PlainFormat::Json => report.write_json(out),
        })
    }
}
