use std::fs::OpenOptions;
use std::io::{ErrorKind, Write};

use super::options::Options;
use super::{Status, output};
use crate::analysis;
use crate::config::{self, Config};
use crate::policy::Starter;
use crate::project::Request;
use crate::source::{Failure, Result, Sources, paths};
use crate::text::count;

#[derive(clap::Args)]
pub struct Init {
    #[command(flatten)]
    options: Options,
}

impl Init {
    pub fn run(self) -> Result<Status> {
        let environment = self.options.environment()?.isolate();
        let path =
            paths::absolute(&environment.cwd, self.options.config.as_deref().unwrap_or(config::FILE_NAME.as_ref()));
        let name = paths::display(&environment.cwd, &path);
        let config = Config::default();
        let workspace = analysis::load(&Sources::default(), &environment, &config, &Request::default());
        let mut starter = Starter::new(path.parent().unwrap_or(&environment.cwd));
        for context in &workspace.contexts {
            context
                .definitions()
                .filter(|definition| definition.loads)
                .for_each(|definition| starter.add(&context.session.resolve(definition), || context.reach()));
        }
        let roles = starter.roles();
        let created = OpenOptions::new().write(true).create_new(true).open(&path);
        created.and_then(|mut file| file.write_all(Starter::configuration(&roles).as_bytes())).map_err(|error| {
            match error.kind() {
                ErrorKind::AlreadyExists => {
                    Failure::new(format!("{name} already exists")).help("edit it, or move it away to start again")
                }
                _ => Failure::new(format!("cannot write {name}: {error}")),
            }
        })?;
        output::remark(format!(
            "Wrote {name} with {}. Narrow them to what each agent needs.",
            count(roles.len(), "role")
        ));
        Ok(Status::Passed)
    }
}
