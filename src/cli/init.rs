use std::io::ErrorKind;
use std::sync::Arc;

use super::options::Options;
use super::{Status, output};
use crate::config::{self, Config};
use crate::fix;
use crate::host::Loader;
use crate::host::permissions::Actor;
use crate::policy::Starter;
use crate::project::{Request, Workspace, policy_session};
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
        let sources = Sources::work_tree(&environment.cwd)?;
        let loader = Loader::new(&sources, &environment, Arc::default());
        let workspace = Workspace::load(&loader, &config, &Request::default());
        let root = path.parent().unwrap_or(&environment.cwd);
        let mut starter = Starter::new(root);
        for context in &workspace.contexts {
            context
                .definitions()
                .filter(|definition| definition.loads)
                .for_each(|definition| starter.add(&Actor::subagent(&context.session, definition), &context.reaches));
        }
        let roles = starter.roles();
        let session = policy_session(&loader, &config, root);
        output::name_unread(&session, &sources, &environment.cwd);
        let expectations = Starter::expectations(&session, &sources);
        let text = Starter::configuration(&[roles.as_slice(), expectations.as_slice()].concat());
        fix::create(&path, &text).map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => {
                Failure::new(format!("{name} already exists")).help("edit it, or move it away to start again")
            }
            _ => Failure::new(format!("cannot write {name}: {error}")),
        })?;
        output::remark(format!(
            "Wrote {name} with {}. Narrow them to what each agent needs.",
            count(roles.len(), "role")
        ));
        Ok(Status::Passed)
    }
}
