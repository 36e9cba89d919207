use super::launch::LaunchFlags;
use super::options::Options;
use super::output;
use crate::config::Config;
use crate::host::Miscased;
use crate::host::permissions::Actor;
use crate::host::{Environment, Loader, Scope, Session, layout};
use crate::lineup::Setup;
use crate::project::{LocalPlugins, Workflows};

use crate::rules::wording::Worded;
use crate::source::{Failure, Result, Sources};
use crate::text::{code, did_you_mean, nearest};

/// What Claude Code would have if it started in the working directory.
pub(super) struct Here {
    pub sources: Sources,
    pub environment: Environment,
    pub config: Config,
    pub session: Session,
    pub lineup: Option<Setup>,
}

impl Here {
    /// Says which settings play no part, since an answer without their rules would mislead.
    pub fn load(options: &Options) -> Result<Self> {
        let environment = options.environment()?;
        let sources = Sources::work_tree(&environment.cwd)?;
        let config = options.config(&sources, &environment.cwd, &environment.cwd)?;
        let loader = config.loader(&sources, &environment);
        check_agents_flag(&loader)?;
        let mut session = loader.session(Some(&environment.cwd), &environment);
        config.agent_dirs.iter().for_each(|folder| session.add_folder(loader.folder(&folder.value, Scope::Project)));
        Miscased::all_in(&sources, &environment.cwd);
        let lineup = Setup::of_session(&sources, &environment, &mut session);
        output::name_unread(&session, &sources, &environment.cwd);
        Ok(Self { sources, environment, config, session, lineup })
    }

    /// At the root of a plugin or a marketplace, its plugins are shown as if they were installed.
    pub fn with_local_plugins(mut self) -> Self {
        let (sources, cwd) = (Sources::default(), &self.environment.cwd);
        if !sources.is_folder(&cwd.join(layout::MANIFEST_FOLDER)) {
            return self;
        }
        let loader = self.config.loader(&sources, &self.environment);
        for plugin in LocalPlugins::at(&loader, cwd).all {
            self.session.remove_plugin(&plugin.name);
            self.session.add_plugin(plugin);
        }
        self
    }

    /// The session that the flags choose takes the place of the terminal's.
    pub fn launched(mut self, flags: &LaunchFlags) -> Result<Self> {
        let workflows = if flags.session.is_some() { self.workflows() } else { Workflows::default() };
        self.session = flags.choose(&self.session, &workflows)?;
        Ok(self)
    }

    pub fn workflows(&self) -> Workflows {
        Workflows::around(&self.config.loader(&self.sources, &self.environment), &self.session)
    }

    pub fn actor(&self, name: &str) -> Result<Actor<'_>> {
        Actor::named(&self.session, name).ok_or_else(|| {
            let names: Vec<_> = Actor::all(&self.session).map(|actor| actor.name).collect();
            let names = names.iter().map(String::as_str);
            let prefixed =
                names.clone().find(|known| known.rsplit([':', '/']).next() == Some(name.trim_start_matches('/')));
            let meant = prefixed.or_else(|| nearest(name, names)).unwrap_or_default();
            Failure::new(format!("no agent or skill here is called {}", code(name)))
                .help(format!("name `main`, an agent's id or `/skill`; {}", did_you_mean(meant)))
        })
    }
}

pub(super) fn check_agents_flag(loader: &Loader) -> Result<()> {
    let Some(problem) = loader.flag.as_ref().and_then(|flag| flag.problems.first()) else { return Ok(()) };
    let message = format!("Claude Code does not start with this `--agents`: {}", problem.fault.what());
    Err(Failure::new(message).at(problem.span.clone()))
}
