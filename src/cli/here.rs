use super::launch::LaunchFlags;
use super::options::Options;
use super::output;
use crate::config::Config;
use crate::host::Miscased;
use crate::host::permissions::Actor;
use crate::host::{Environment, Scope, Session, layout};
use crate::lineup::Setup;
use crate::project::{LocalPlugins, Workflows};

use crate::rules::wording::Worded;
use crate::source::{Failure, Result, Sources, paths};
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
        let here = Self::load_silently(options)?;
        output::name_unread(&here.session, &here.sources, &here.environment.cwd);
        Ok(here)
    }

    /// For a command whose report names them.
    pub fn load_silently(options: &Options) -> Result<Self> {
        let environment = options.environment()?;
        let sources = Sources::work_tree(&environment.cwd)?;
        let config = options.config(&sources, &environment.cwd, &environment.cwd)?;
        let loader = config.loader(&sources, &environment);
        if let Some(problem) = loader.flag.as_ref().and_then(|flag| flag.problems.first()) {
            let message = format!("Claude Code does not start with this `--agents`: {}", problem.fault.what());
            return Err(Failure::new(message).at(problem.span.clone()));
        }
        let mut session = loader.session(Some(&environment.cwd), &environment);
        config.agent_dirs.iter().for_each(|folder| session.add_folder(loader.folder(&folder.value, Scope::Project)));
        Miscased::all_in(&sources, &environment.cwd);
        let lineup = Setup::of_session(&sources, &environment, &mut session);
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
        if let Some(id) = flags.session.as_ref().filter(|id| **id != self.session.launch.id.to_string()) {
            let workflows = self.workflows();
            let sessions = || workflows.sessions(&self.session);
            let Some(chosen) = sessions().find(|session| session.launch.id.to_string() == *id) else {
                let ids: Vec<_> = sessions().map(|session| code(&session.launch.id.to_string())).collect();
                let help = format!("the sessions here are {}", ids.join(", "));
                return Err(Failure::new(format!("no session here is called {}", code(id))).help(help));
            };
            self.session = chosen.relaunched(chosen.launch.clone());
        }
        self.session = flags.apply(self.session)?;
        Ok(self)
    }

    /// A workflow starts Claude Code at the repository's root, wherever this command runs.
    pub fn workflows(&self) -> Workflows {
        let (sources, cwd) = (&self.sources, &self.environment.cwd);
        match paths::repository_root(cwd).filter(|root| root != cwd && !sources.is_folder(&cwd.join(layout::WORKFLOWS)))
        {
            Some(root) => Workflows::load(
                sources,
                &self.config.loader(sources, &self.environment).session(Some(root), &self.environment),
            ),
            None => Workflows::load(sources, &self.session),
        }
    }

    pub fn actor(&self, name: &str) -> Result<Actor<'_>> {
        Actor::named(&self.session, name).ok_or_else(|| {
            let names: Vec<_> = Actor::all(&self.session).map(|actor| actor.name).collect();
            let names = names.iter().map(String::as_str);
            let prefixed =
                names.clone().find(|known| known.rsplit([':', '/']).next() == Some(name.trim_start_matches('/')));
            let meant = prefixed.or_else(|| nearest(name, names)).unwrap_or_default();
            Failure::new(format!("no actor here is called {}", code(name)))
                .help(format!("an actor is `main`, an agent's id or `/skill`; {}", did_you_mean(meant)))
        })
    }
}
