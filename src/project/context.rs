use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::Selection;
use super::memory_folders::MemoryFolders;
use super::references::{ReferenceCache, References};
use super::scripts::{self, ScriptFault};
use crate::config::Config;
use crate::host::layout;
use crate::host::{Definition, Folder, Hooks, Loader, Plugin, Scope, Session, SettingsFile};
use crate::lineup::{self, Tactics};
use crate::privilege::Reach;
use crate::source::{Listing, Span, paths};

/// One session, the files that are judged in it, and the facts about the disk that their rules need.
pub struct Context<'a> {
    /// `None` for a plugin that is judged alone.
    pub project: Option<PathBuf>,
    pub session: Session,
    /// The same without anything personal, if that differs and there are roles to judge.
    shared_session: Option<Session>,
    reach: OnceLock<Reach>,
    shared_reach: OnceLock<Reach>,
    built_in_reach: OnceLock<Reach>,
    pub selection: Arc<Selection<'a>>,
    /// Every plugin under the checked paths, which references may name even though it is not loaded here.
    pub local_plugins: Arc<Vec<Arc<Plugin>>>,

    pub folders: Vec<Arc<Folder>>,
    pub settings_files: Vec<Arc<SettingsFile>>,
    pub plugins: Vec<Arc<Plugin>>,
    /// The definitions that the run reports on, as positions in `folders` and in that folder.
    selected: Vec<(usize, usize)>,

    pub references: References,
    pub script_faults: Vec<ScriptFault>,
    pub memory: MemoryFolders,
    pub team_files: Vec<Span>,
    pub tactics: Tactics,
}

impl<'a> Context<'a> {
    pub(super) fn new(
        loader: &Loader,
        project: Option<&Path>,
        selection: &Arc<Selection<'a>>,
        local_plugins: &Arc<Vec<Arc<Plugin>>>,
    ) -> Self {
        let environment = loader.environment;
        let needs_shared = selection.config.has_policy() && !environment.isolated;
        Self {
            project: project.map(Path::to_owned),
            session: loader.session(project, environment),
            shared_session: needs_shared.then(|| loader.session(project, &environment.isolate())),
            reach: OnceLock::new(),
            shared_reach: OnceLock::new(),
            built_in_reach: OnceLock::new(),
            selection: Arc::clone(selection),
            local_plugins: Arc::clone(local_plugins),
            folders: Vec::new(),
            settings_files: Vec::new(),
            plugins: Vec::new(),
            selected: Vec::new(),
            references: References::default(),
            script_faults: Vec::new(),
            memory: MemoryFolders::default(),
            team_files: Vec::new(),
            tactics: Tactics::default(),
        }
    }

    /// The plugin under the checked paths takes the place of an installed copy.
    pub(super) fn with_plugin(mut self, plugin: &Arc<Plugin>) -> Self {
        for session in [&mut self.session].into_iter().chain(&mut self.shared_session) {
            session.remove_plugin(&plugin.name);
            session.add_plugin(Arc::clone(plugin));
        }
        self.plugins.push(Arc::clone(plugin));
        self
    }

    pub(super) fn add_folder(&mut self, folder: Arc<Folder>) {
        for session in [&mut self.session].into_iter().chain(&mut self.shared_session) {
            session.add_folder(Arc::clone(&folder));
        }
    }

    pub(super) fn gather(&mut self, loader: &Loader, cache: &ReferenceCache) {
        for (at, folder) in self.folders.iter().enumerate() {
            let covered = folder
                .definitions
                .iter()
                .enumerate()
                .filter(|(_, definition)| self.selection.covers(&definition.file.path));
            self.selected.extend(covered.map(|(index, _)| (at, index)));
        }
        self.references = References::gather(loader, self, cache);
        self.script_faults = scripts::faults(loader.sources, self);
        self.memory = MemoryFolders::gather(loader, self);

        let project = self.project.as_deref();
        let lineup = self
            .session
            .plugins
            .iter()
            .chain(self.local_plugins.iter().filter(|_| project.is_some()))
            .rfind(|plugin| lineup::is_lineup(plugin));
        self.tactics = Tactics::load(loader.sources, project, lineup.map(|plugin| plugin.root.as_path()));
        let own_folder = project
            .map(|project| layout::config_folder(project))
            .filter(|folder| Some(folder) != loader.environment.user_dir().as_ref());
        if let Some(folder) = own_folder.filter(|_| project != loader.environment.home.as_deref()) {
            let files = Listing::of(loader.sources, &folder.join(layout::TEAMS), &[]).files.into_iter();
            self.team_files = files
                .filter(|path| matches!(paths::extension(path), "json" | "yaml" | "yml"))
                .map(Span::whole)
                .collect();
        }
    }

    pub fn config(&self) -> &'a Config {
        self.selection.config
    }

    pub fn definitions(&self) -> impl Iterator<Item = &Definition> {
        self.selected.iter().filter_map(|&(folder, index)| self.folders.get(folder)?.definitions.get(index))
    }

    /// The session in which roles are judged, so that nobody's personal deny rule hides a breach.
    pub fn shared_session(&self) -> &Session {
        self.shared_session.as_ref().unwrap_or(&self.session)
    }

    /// Whether a definition is the team's rather than one person's.
    pub fn is_shared(&self, definition: &Definition) -> bool {
        self.shared_session().all_folders().any(|folder| folder.holds(definition))
    }

    pub fn reach(&self) -> &Reach {
        self.reach.get_or_init(|| Reach::of(self.session.launchable()))
    }

    /// The part of the reach that is there without any file, which is quick to find among thousands of agents.
    pub fn built_in_reach(&self) -> &Reach {
        self.built_in_reach.get_or_init(|| {
            Reach::of(self.session.launchable().take_while(|agent| agent.definition.scope() == Scope::BuiltIn))
        })
    }

    pub fn shared_reach(&self) -> &Reach {
        self.shared_session
            .as_ref()
            .map_or_else(|| self.reach(), |shared| self.shared_reach.get_or_init(|| Reach::of(shared.launchable())))
    }

    /// Whether this context reports on a definition.
    pub fn judges(&self, definition: &Definition) -> bool {
        self.folders.iter().any(|folder| folder.holds(definition)) && self.selection.covers(&definition.file.path)
    }

    /// The hooks that take effect: those of settings, plugins and agents.
    pub fn hooks(&self) -> impl Iterator<Item = &Hooks> {
        let in_settings = self.settings_files.iter().filter(|file| !file.is_void).map(|file| &file.hooks);
        let in_agents = self.definitions().filter(|definition| definition.loads).map(|definition| &definition.hooks);
        in_settings.chain(self.plugins.iter().map(|plugin| &plugin.hooks)).chain(in_agents)
    }

    /// The files judged here that are not definitions.
    pub(super) fn other_files(&self) -> impl Iterator<Item = &PathBuf> {
        let unread = self.folders.iter().flat_map(|folder| &folder.unread).map(|unread| &unread.path);
        let of_plugins = self
            .plugins
            .iter()
            .flat_map(|plugin| plugin.files.iter().chain(plugin.unlisted.iter().map(|(path, _)| path)));
        let stray = self.team_files.iter().chain(&self.tactics.misplaced).map(|span| &span.file.path);
        unread
            .chain(self.settings_files.iter().map(|file| &file.path))
            .chain(of_plugins)
            .chain(&self.tactics.files)
            .chain(stray)
    }
}
