use super::Status;
use super::here::Here;
use super::launch::LaunchFlags;
use super::options::Options;
use super::output::{self, PlainFormat};
use crate::report::Places;
use crate::report::skills::Skills as Report;
use crate::source::Result;

#[derive(clap::Args)]
pub struct Skills {
    /// Explain what this skill runs as and what it may do
    id: Option<String>,
    /// How to print the skills
    #[arg(long, default_value = "human")]
    format: PlainFormat,
    #[command(flatten)]
    launch: LaunchFlags,
    #[command(flatten)]
    options: Options,
}

impl Skills {
    pub fn run(self) -> Result<Status> {
        let here = Here::load(&self.options)?.with_local_plugins().launched(&self.launch)?;
        let session = &here.session;
        let mut skills: Vec<_> = match &self.id {
            Some(id) => Vec::from_iter(here.actor(&format!("/{}", id.trim_start_matches('/')))?.skill),
            None => session.skills().collect(),
        };
        skills.sort_by_key(|skill| (skill.scope(), session.skill_id(skill)));
        let report = Report { session, skills, places: Places { cwd: &here.environment.cwd } };
        output::print(|out| match (self.format, &self.id) {
            (PlainFormat::Json, _) => report.write_json(out),
            (PlainFormat::Human, Some(_)) => report.write_details(out),
            (PlainFormat::Human, None) => report.write_table(out),
        })
    }
}
