//! Projects that exist only in memory, for unit tests.

use std::path::Path;

use crate::config::{self, Config};
use crate::host::{Environment, Session};
use crate::project::{Request, Workspace};
use crate::rules::RULES;
use crate::source::{File, Sources};

pub const ROOT: &str = if cfg!(windows) { r"C:\in-memory\shop" } else { "/in-memory/shop" };
pub const SETTINGS: &str = ".claude/settings.json";
pub const AGENT: &str = ".claude/agents/a.md";
pub const CONFIG: &str = config::FILE_NAME;

pub struct Project {
    pub sources: Sources,
    pub environment: Environment,
    pub config: Config,
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let mut sources = Sources::default();
        files.iter().for_each(|(path, text)| sources.set_buffer(File::new(Path::new(ROOT).join(path), *text)));
        let home = Some(Path::new(ROOT).with_file_name("home"));
        let environment = Environment { cwd: ROOT.into(), home, isolated: true, ..Environment::default() };
        Self { config: Config::find(&sources, ROOT.as_ref(), &RULES).unwrap(), sources, environment }
    }

    pub fn session(&self) -> Session {
        self.config.loader(&self.sources, &self.environment).session(Some(ROOT.as_ref()), &self.environment)
    }

    pub fn workspace(&self) -> Workspace<'_> {
        Workspace::load(&self.config.loader(&self.sources, &self.environment), &self.config, &Request::default())
    }
}

/// The file of an agent.
pub fn agent(name: &str, fields: &str) -> String {
    format!("---\nname: {name}\ndescription: Does one job.\n{fields}\n---\nDo it.\n")
}
