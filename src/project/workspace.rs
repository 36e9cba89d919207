use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use rayon::prelude::*;

use super::references::JsonCache;
use super::{Context, Discovered, LocalPlugins, Request, Selection, Workflows};
use crate::config::Config;

use crate::host::teams::TeamState;
use crate::host::{Definition, Document, FlagAgents, Loader, Marketplace, Scope, Session, layout};
use crate::lineup::{self, Setup};
use crate::source::Spanned;

/// Everything that one run has loaded.
pub struct Workspace<'a> {
    pub selection: Arc<Selection<'a>>,
    /// The primary project first, then the other projects, then each plugin that is judged alone.
    pub contexts: Vec<Context<'a>>,
    pub marketplaces: Vec<Marketplace>,
    pub flag: Option<Arc<FlagAgents>>,
    pub teams: TeamState,
    /// The agent types of team members that nothing defines, here or where the member works.
    pub undefined_agent_types: Vec<Spanned<String>>,
    pub lineup: Option<Setup>,
    /// Where expectations are judged, if there are any: the policy's own project, and then each package.
    pub policy_sessions: Vec<(Session, Workflows)>,
    /// Folders that no fix may edit: managed files, installed plugins and team state.
    pub read_only: Vec<PathBuf>,
}

impl<'a> Workspace<'a> {
    pub fn load(loader: &Loader, config: &'a Config, request: &Request) -> Self {
        Self::of_places(loader, config, request, &Discovered::find(loader, config, request))
    }

    pub fn of_places(loader: &Loader, config: &'a Config, request: &Request, places: &Discovered) -> Self {
        let selection = Arc::new(Selection::new(loader, config, request));
        let marketplaces: Vec<_> =
            places.plugin_roots.iter().filter_map(|root| Marketplace::load(loader.sources, root)).collect();
        let local_plugins = Arc::new(LocalPlugins::load(loader, places, &marketplaces));

        let others = places.projects.iter().filter(|project| **project != places.primary);
        let projects: Vec<_> = std::iter::once(&places.primary).chain(others).collect();
        // Loaded beforehand, so that two sessions do not both read a folder that they share.
        projects.par_iter().for_each(|project| drop((loader.project_folder(project), loader.project_skills(project))));
        let context = |project: Option<&Path>| Context::new(loader, project, &selection, &local_plugins);
        let mut contexts = vec![context(Some(&places.primary))];
        contexts.par_extend(projects.par_iter().skip(1).map(|project| context(Some(project))));
        let alone = local_plugins.all.iter().filter(|plugin| !loader.environment.plugin_dirs.contains(&plugin.root));
        contexts.extend(alone.map(|plugin| context(None).with_plugin(plugin)));

        let mut workspace = Self {
            selection,
            contexts,
            marketplaces,
            flag: loader.flag.clone(),
            teams: TeamState::default(),
            undefined_agent_types: Vec::new(),
            lineup: None,
            policy_sessions: policy_sessions(loader, config, places),
            read_only: Vec::new(),
        };
        workspace.add_loose_agents(loader, request);
        workspace.assign_owners(loader);
        workspace.read_only = workspace.read_only_folders(loader.environment, &local_plugins.all);
        let cache = JsonCache::default();
        workspace.contexts.par_iter_mut().for_each(|context| context.gather(loader, &cache));
        workspace.load_personal_state(loader, request, &places.primary);
        workspace
    }

    pub fn definitions(&self) -> impl Iterator<Item = &Definition> {
        self.contexts.iter().flat_map(Context::definitions)
    }

    pub fn documents(&self) -> impl Iterator<Item = &Document> {
        self.contexts.iter().flat_map(Context::documents)
    }

    pub fn file_count(&self) -> usize {
        self.files().map(|path| path.as_os_str()).collect::<HashSet<_>>().len()
    }

    /// The files that are reported on, some more than once.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        let overrides = self.lineup.iter().flat_map(|setup| &setup.overrides).map(|changes| &changes.path);
        let others = self
            .marketplaces
            .iter()
            .map(|marketplace| &marketplace.path)
            .chain(self.flag.iter().map(|flag| &flag.file.path));
        let others = others
            .chain(self.teams.files())
            .chain(overrides)
            .chain(self.lineup.iter().flat_map(|setup| &setup.codex_agents).map(|agent| &agent.span.file.path))
            .chain(self.contexts.iter().flat_map(Context::other_files));
        let others = others.filter(|path| self.selection.covers(path));
        self.documents().map(|document| &document.file.path).chain(others)
    }

    fn load_personal_state(&mut self, loader: &Loader, request: &Request, primary: &Path) {
        let mut plugins = self.contexts.iter().flat_map(|context| &context.session.plugins);
        self.lineup =
            Setup::load(loader.sources, loader.environment, primary, plugins.find(|plugin| lineup::is_lineup(plugin)));

        let is_wanted = |user_dir: &PathBuf| {
            self.selection.covers(user_dir) || request.paths.iter().any(|path| path.starts_with(user_dir))
        };
        let Some(user_dir) = loader.environment.user_dir().filter(is_wanted) else { return };
        self.teams = TeamState::load(loader.sources, &user_dir);
        for member in self.teams.teams.iter().flat_map(|team| team.teammates()) {
            let is_defined = |id: &str| {
                self.contexts.iter().any(|context| context.session.winner(id).is_some())
                    || member
                        .cwd
                        .as_ref()
                        .is_some_and(|cwd| loader.session(Some(cwd), loader.environment).winner(id).is_some())
            };
            self.undefined_agent_types.extend(member.agent_type.clone().filter(|kind| !is_defined(&kind.value)));
        }
    }
}

fn policy_sessions(loader: &Loader, config: &Config, places: &Discovered) -> Vec<(Session, Workflows)> {
    let (Some(root), false) = (config.root(), config.expectations.is_empty()) else { return Vec::new() };
    // A package with a configuration of its own is judged by that one.
    let is_package = |folder: &&Path| {
        let has = |path: PathBuf| loader.sources.kind(&path).is_some();
        let settings = layout::config_folder(folder).join(layout::SETTINGS);
        *folder != root
            && folder.starts_with(root)
            && !config.excludes(&settings, false)
            && has(settings)
            && !has(folder.join(crate::config::FILE_NAME))
    };
    let projects = std::iter::once(root).chain(places.projects.iter().map(PathBuf::as_path).filter(is_package));
    let terminals = projects.map(|project| policy_session(loader, config, project));
    terminals
        .map(|terminal| (Workflows::load(loader.sources, &terminal), terminal))
        .map(|(workflows, terminal)| (terminal, workflows))
        .collect()
}

/// An isolated session in `root`, which also has the agents and skills of a plugin or a marketplace that is there.
pub fn policy_session(loader: &Loader, config: &Config, root: &Path) -> Session {
    let mut session = loader.session(Some(root), &loader.environment.isolate());
    config.agent_dirs.iter().for_each(|folder| session.add_folder(loader.folder(&folder.value, Scope::Project)));
    for plugin in LocalPlugins::at(loader, root).all.iter().filter(|plugin| plugin.loads()) {
        session.add_folder(Arc::clone(&plugin.agents));
        session.add_skills(Arc::clone(&plugin.skills));
    }
    session
}

/// What Claude Code has when it starts in the working directory. At the root of a plugin or a marketplace, its plugins
/// count as if they were installed.
pub fn opened_session(loader: &Loader, config: &Config) -> Session {
    let cwd = &loader.environment.cwd;
    let mut session = loader.session(Some(cwd), loader.environment);
    config.agent_dirs.iter().for_each(|folder| session.add_folder(loader.folder(&folder.value, Scope::Project)));
    if loader.sources.is_folder(&cwd.join(layout::MANIFEST_FOLDER)) {
        for plugin in LocalPlugins::at(loader, cwd).all {
            session.remove_plugin(&plugin.name);
            session.add_plugin(plugin);
        }
    }
    Setup::of_session(loader.sources, loader.environment, &mut session);
    session
}
