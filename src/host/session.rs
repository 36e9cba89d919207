use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Agent, Definition, Extensions, Folder, Plugin, Scope, Settings};

/// What Claude Code has loaded once it has started in one folder.
pub struct Session {
    pub settings: Settings,
    pub extensions: Arc<Extensions>,
    /// Highest priority first.
    pub folders: Vec<Arc<Folder>>,
    /// Folders that a managed setting or a plugin's fault keeps out.
    pub disabled: Vec<Arc<Folder>>,
    pub plugins: Vec<Arc<Plugin>>,
}

impl Session {
    pub(super) fn new(settings: Settings, extensions: Arc<Extensions>) -> Self {
        Self { settings, extensions, folders: Vec::new(), disabled: Vec::new(), plugins: Vec::new() }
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

    pub fn add_plugin(&mut self, plugin: Arc<Plugin>) {
        if plugin.loads() {
            self.add_folder(Arc::clone(&plugin.agents));
        } else {
            self.disabled.push(Arc::clone(&plugin.agents));
        }
        self.plugins.push(plugin);
    }

    pub fn remove_plugin(&mut self, name: &str) {
        for plugin in self.plugins.extract_if(.., |plugin| plugin.name == name) {
            self.folders.retain(|folder| !Arc::ptr_eq(folder, &plugin.agents));
        }
    }

    pub fn all_folders(&self) -> impl Iterator<Item = &Arc<Folder>> {
        self.folders.iter().chain(&self.disabled)
    }

    /// Every definition of `id` that loads, the winner first.
    pub fn definitions_of(&self, id: &str) -> impl Iterator<Item = &Definition> {
        self.folders.iter().flat_map(move |folder| folder.named(id))
    }

    pub fn winner(&self, id: &str) -> Option<&Definition> {
        self.definitions_of(id).next()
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

    pub fn resolve<'a>(&'a self, definition: &'a Definition) -> Agent<'a> {
        Agent::resolve(definition, &self.settings, &self.extensions)
    }
}
