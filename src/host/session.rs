use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::permissions::{Call, CallError, Place, Roles};
use super::skills::SkillRoster;
use crate::source::Span;

use super::{Agent, Definition, Extensions, Folder, Hooks, Launch, Plugin, Scope, Settings, SkillFolder};

/// What Claude Code has loaded once it has started in one folder, in one way.
pub struct Session {
    pub launch: Launch,
    pub settings: Settings,
    pub extensions: Arc<Extensions>,
    /// The roles that the guard holds agents to, where it is installed.
    pub roles: Option<Arc<dyn Roles>>,
    /// Highest priority first.
    pub folders: Vec<Arc<Folder>>,
    /// Folders that a managed setting or a plugin's fault keeps out.
    pub disabled: Vec<Arc<Folder>>,
    pub plugins: Vec<Arc<Plugin>>,
    pub skill_folders: Vec<Arc<SkillFolder>>,
    skill_roster: OnceLock<SkillRoster>,
    pub place: Place,
    /// `--add-dir`
    pub added_folders: Vec<PathBuf>,
}

impl Session {
    pub fn new(launch: Launch, settings: Settings, extensions: Arc<Extensions>, place: Place) -> Self {
        Self {
            launch,
            roles: None,
            settings,
            extensions,
            folders: Vec::new(),
            disabled: Vec::new(),
            plugins: Vec::new(),
            skill_folders: Vec::new(),
            skill_roster: OnceLock::new(),
            place,
            added_folders: Vec::new(),
        }
    }

    /// Adds a folder below the others of its scope.
    pub fn add_folder(&mut self, folder: Arc<Folder>) {
        let is_empty = folder.definitions.is_empty() && folder.unread.is_empty();
        if is_empty || self.all_folders().any(|loaded| Arc::ptr_eq(loaded, &folder)) {
            return;
        }
        if matches!(folder.scope, Scope::Project | Scope::User) && self.settings.plugins_only().is_some() {
            self.disabled.push(folder);
        } else {
            self.folders.insert(self.folders.partition_point(|loaded| loaded.scope <= folder.scope), folder);
        }
    }

    pub fn add_skills(&mut self, folder: Arc<SkillFolder>) {
        if !folder.is_empty() && !self.skill_folders.iter().any(|loaded| Arc::ptr_eq(loaded, &folder)) {
            self.skill_folders.push(folder);
            self.skill_roster.take();
        }
    }

    pub(super) fn skill_roster(&self) -> &SkillRoster {
        self.skill_roster.get_or_init(|| SkillRoster::of(&self.skill_folders))
    }

    pub fn add_plugin(&mut self, plugin: Arc<Plugin>) {
        if plugin.loads() {
            self.add_folder(Arc::clone(&plugin.agents));
            self.add_skills(Arc::clone(&plugin.skills));
        } else {
            self.disabled.push(Arc::clone(&plugin.agents));
        }
        self.plugins.push(plugin);
    }

    pub fn remove_plugin(&mut self, name: &str) {
        for plugin in self.plugins.extract_if(.., |plugin| plugin.name == name) {
            self.folders.retain(|folder| !Arc::ptr_eq(folder, &plugin.agents));
            self.skill_folders.retain(|folder| !Arc::ptr_eq(folder, &plugin.skills));
            self.skill_roster.take();
        }
    }

    /// The folders in which reading needs no approval, each with the setting that adds it.
    pub fn working_folders(&self) -> impl Iterator<Item = (PathBuf, Option<Span>)> {
        let given = std::iter::once(&self.place.cwd).chain(&self.added_folders).map(|folder| (folder.clone(), None));
        given.chain(
            self.settings.additional_folders().map(|folder| (self.place.resolve(folder.value), Some(folder.span))),
        )
    }

    pub fn all_folders(&self) -> impl DoubleEndedIterator<Item = &Arc<Folder>> {
        self.folders.iter().chain(&self.disabled)
    }

    /// Every definition of `id` that loads, the winner first.
    pub fn definitions_of(&self, id: &str) -> impl Iterator<Item = &Definition> {
        self.folders.iter().flat_map(move |folder| folder.named(id))
    }

    pub fn winner(&self, id: &str) -> Option<&Definition> {
        self.definitions_of(id).next()
    }

    /// The definitions that may win an id. Between two files of one folder, the file system's order decides.
    pub fn contenders(&self, id: &str) -> Vec<&Definition> {
        let mut folders = self.folders.iter().map(|folder| folder.named(id).collect::<Vec<_>>());
        folders.find(|named| !named.is_empty()).unwrap_or_default()
    }

    /// The Agent tool forgives case and punctuation, although nothing else does.
    pub fn winner_in_any_spelling(&self, id: &str) -> Option<&Definition> {
        self.folders.iter().find_map(|folder| folder.named_in_any_spelling(id))
    }

    /// The agent that the main session runs as, by the `agent` of the settings or else of a plugin.
    pub fn main_agent(&self) -> Option<&Definition> {
        if let Some(id) = self.settings.main_agent() {
            return self.winner(id);
        }
        self.plugins.iter().filter(|plugin| plugin.loads()).find_map(|plugin| {
            let id = &plugin.main_agent.as_ref()?.value;
            self.winner(&format!("{}:{id}", plugin.name)).or_else(|| self.winner(id))
        })
    }

    /// The hooks of the settings and the plugins, which see every actor's calls.
    pub fn hooks(&self) -> impl Iterator<Item = &Hooks> {
        let in_settings = self.settings.in_force().map(|file| &file.hooks);
        in_settings.chain(self.plugins.iter().filter(|plugin| plugin.loads()).map(|plugin| &plugin.hooks))
    }

    /// The definition that wins for each id.
    pub fn roster(&self) -> BTreeMap<&str, &Definition> {
        let mut roster = BTreeMap::new();
        for definition in self.folders.iter().flat_map(|folder| folder.loaded()) {
            roster.entry(definition.id.as_str()).or_insert(definition);
        }
        roster
    }

    /// Every agent that one with the Agent tool can launch, starting with the built-ins.
    pub fn launchable(&self) -> impl Iterator<Item = Agent<'_>> {
        let definitions = self.folders.iter().rev().flat_map(|folder| folder.definitions.iter().rev());
        let winners = definitions
            .filter(|definition| self.winner(&definition.id).is_some_and(|winner| std::ptr::eq(winner, *definition)));
        winners.map(|definition| self.resolve(definition)).filter(Agent::launches)
    }

    /// Reads a call that is written like a rule, such as `Bash(git push)`.
    pub fn call(&self, text: &str) -> Result<Call, CallError> {
        Call::parse(text, &self.place, &self.extensions)
    }

    pub fn resolve<'a>(&'a self, definition: &'a Definition) -> Agent<'a> {
        Agent::resolve(definition, self)
    }
}
