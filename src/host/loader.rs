//! Finds the files of a session, and reads each once however many sessions share it.

use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::{HashMap, HashSet};

use super::agents::BUILT_INS;
use super::permissions::{Place, Roles};
use super::plugins::Installed;
use super::skills::{SkillFolder, SkillPaths};
use super::{
    Environment, Extensions, FlagAgents, Folder, Launch, Layer, Parsed, Plugin, Reader, Scope, Session, Settings,
    SettingsFile,
};
use crate::host::mcp::Server;
use crate::host::{JsonFile, layout};
use crate::source::{Sources, paths};

/// Builds sessions from files.
pub struct Loader<'a> {
    pub sources: &'a Sources,
    pub environment: &'a Environment,
    pub extensions: Arc<Extensions>,
    pub flag: Option<Arc<FlagAgents>>,
    roles: Option<Arc<dyn Roles>>,
    parsed: Option<&'a Parsed>,
    only_agent: Option<&'a str>,
    skills: Memo<(PathBuf, Scope), Arc<SkillFolder>>,
    folders: Memo<(PathBuf, Scope), Arc<Folder>>,
    settings: Memo<PathBuf, Option<Arc<SettingsFile>>>,
    plugins: Memo<PathBuf, Arc<Plugin>>,
    installed_plugins: Memo<(String, Option<PathBuf>), Option<Arc<Plugin>>>,
    installed: OnceLock<Installed>,
    managed_settings: OnceLock<Vec<PathBuf>>,
    repository_roots: Memo<PathBuf, bool>,
}

impl<'a> Loader<'a> {
    pub fn new(sources: &'a Sources, environment: &'a Environment, extensions: Arc<Extensions>) -> Self {
        Self {
            sources,
            environment,
            extensions,
            flag: environment.agents.clone().map(|file| Arc::new(FlagAgents::read(file))),
            roles: None,
            parsed: None,
            only_agent: None,
            skills: Memo::default(),
            folders: Memo::default(),
            settings: Memo::default(),
            plugins: Memo::default(),
            installed_plugins: Memo::default(),
            installed: OnceLock::new(),
            managed_settings: OnceLock::new(),
            repository_roots: Memo::default(),
        }
    }

    pub fn with_roles(self, roles: Arc<dyn Roles>) -> Self {
        Self { roles: Some(roles), ..self }
    }

    pub fn reusing(self, parsed: &'a Parsed) -> Self {
        Self { parsed: Some(parsed), ..self }
    }

    /// See [`Reader::only_agent`].
    pub fn only_agent(self, name: &'a str) -> Self {
        Self { only_agent: Some(name), ..self }
    }

    pub fn reader(&self) -> Reader<'a> {
        Reader { sources: self.sources, parsed: self.parsed, only_agent: self.only_agent }
    }

    /// What Claude Code has when it starts in `project`, or in no project at all.
    pub fn session(&self, project: Option<&Path>, environment: &Environment) -> Session {
        let settings = self.settings_of(project, environment);
        let user_dir = environment.user_dir();
        let managed =
            environment.managed_folder().map(|managed| self.folder(&layout::agents_folder(&managed), Scope::Managed));
        let mut folders = Vec::from_iter(managed);
        folders.extend(self.flag.as_ref().map(|flag| Arc::clone(&flag.folder)));
        let projects = project.map(|project| self.projects_around(project)).unwrap_or_default();
        for project in projects.iter().copied().chain(environment.add_dirs.iter().map(PathBuf::as_path)) {
            if user_dir.as_ref() != Some(&layout::config_folder(project)) {
                folders.push(self.project_folder(project));
            }
        }
        folders.extend(user_dir.as_ref().map(|user_dir| self.folder(&user_dir.join(layout::AGENTS), Scope::User)));

        let mut plugins: Vec<_> = environment.plugin_dirs.iter().map(|root| self.plugin(root)).collect();
        if let Some(user_dir) = &user_dir {
            let project = project.unwrap_or(&environment.cwd);
            for plugin in
                settings.enabled_plugins().keys().filter_map(|id| self.installed_plugin(user_dir, id, project))
            {
                if !plugins.iter().any(|earlier| earlier.name == plugin.name) {
                    plugins.push(plugin);
                }
            }
        }
        let place = Place::new(project.unwrap_or(&environment.cwd), environment.home.as_deref(), user_dir.clone());
        let mut session = Session::new(Launch::default(), settings, Arc::clone(&self.extensions), place);
        session.is_isolated = environment.isolated;
        session.roles.clone_from(&self.roles);
        session.added_folders.clone_from(&environment.add_dirs);
        if let Some(project) = project
            && self.only_agent.is_none()
            && let Some(Ok(json)) = JsonFile::read(self.sources, &project.join(layout::MCP_CONFIG))
        {
            session.servers = Server::all_in(&json, &json.root).collect();
        }
        if let Some(managed) = environment.managed_folder()
            && self.only_agent.is_none()
        {
            session.managed_servers =
                JsonFile::read(self.sources, &managed.join(layout::MANAGED_MCP_CONFIG)).map(Arc::new);
        }
        let managed = environment.managed_folder().map(|managed| (layout::config_folder(&managed), Scope::Managed));
        let of_projects = projects
            .into_iter()
            .chain(environment.add_dirs.iter().map(PathBuf::as_path))
            .map(layout::config_folder)
            .filter(|folder| Some(folder) != user_dir.as_ref())
            .map(|folder| (folder, Scope::Project));
        for (folder, scope) in
            managed.into_iter().chain(user_dir.clone().map(|user_dir| (user_dir, Scope::User))).chain(of_projects)
        {
            let skills = self.skills(&folder, scope);
            let uninstalled = skills.plugins.iter().map(|root| self.plugin(root));
            plugins.extend(uninstalled.filter(|plugin| session.settings.loads_from_skills_folder(&plugin.name)));
            session.add_skills(skills);
        }
        folders.into_iter().chain([Arc::clone(&BUILT_INS)]).for_each(|folder| session.add_folder(folder));
        let mut names = HashSet::default();
        plugins
            .into_iter()
            .filter(|plugin| names.insert(plugin.root.clone()))
            .for_each(|plugin| session.add_plugin(plugin));
        session
    }

    /// `project` and the folders above it, up to the repository's root or else to just below the home folder.
    pub fn projects_around<'p>(&self, project: &'p Path) -> Vec<&'p Path> {
        let mut projects = Vec::new();
        for folder in project.ancestors() {
            if folder != project && self.environment.home.as_deref() == Some(folder) {
                break;
            }
            projects.push(folder);
            if self.repository_roots.get(folder.to_owned(), || folder.join(".git").exists()) {
                break;
            }
        }
        projects
    }

    pub fn project_folder(&self, project: &Path) -> Arc<Folder> {
        self.folder(&layout::agents_folder(project), Scope::Project)
    }

    pub fn project_skills(&self, project: &Path) -> Arc<SkillFolder> {
        self.skills(&layout::config_folder(project), Scope::Project)
    }

    pub fn folder(&self, path: &Path, scope: Scope) -> Arc<Folder> {
        self.folders.get((path.to_owned(), scope), || Arc::new(Folder::load(self.reader(), path, &scope.into())))
    }

    /// The skills and commands of a configuration folder.
    fn skills(&self, folder: &Path, scope: Scope) -> Arc<SkillFolder> {
        self.skills.get((folder.to_owned(), scope), || {
            let paths = SkillPaths {
                skills: &[folder.join(layout::SKILLS)],
                commands: &[folder.join(layout::COMMANDS)],
                plugin_root: None,
            };
            Arc::new(SkillFolder::load(self.reader(), &scope.into(), &paths))
        })
    }

    pub fn plugin(&self, root: &Path) -> Arc<Plugin> {
        self.plugins.get(root.to_owned(), || Arc::new(Plugin::load(self.reader(), root, None)))
    }

    fn installed_plugin(&self, user_dir: &Path, id: &str, project: &Path) -> Option<Arc<Plugin>> {
        let installed = self.installed.get_or_init(|| Installed::load(self.sources, user_dir));
        let path = installed.install_path(id, project);
        let load = || installed.plugin(self.reader(), id, path.as_deref()).map(Arc::new);
        self.installed_plugins.get((id.to_owned(), path.clone()), load)
    }

    fn settings_of(&self, project: Option<&Path>, environment: &Environment) -> Settings {
        let mut layers = Vec::new();
        if let Some(managed) = environment.managed_folder() {
            let files = self.managed_settings.get_or_init(|| self.list_managed_settings(&managed));
            layers.extend(files.iter().map(|path| (path.clone(), Layer::Managed)));
        }
        let user_dir = environment.user_dir();
        if let Some(folder) = project.map(layout::config_folder).filter(|folder| Some(folder) != user_dir.as_ref()) {
            // From a subfolder, the root's local settings apply, although its shared ones do not.
            let root = project
                .and_then(|project| self.projects_around(project).pop())
                .filter(|root| Some(*root) != project && root.join(".git").exists());
            let locals = std::iter::once(folder.clone())
                .chain(root.map(layout::config_folder))
                .map(|folder| folder.join(layout::LOCAL_SETTINGS));
            layers.extend(
                locals
                    .filter(|path| !environment.isolated || environment.is_shared(path))
                    .map(|path| (path, Layer::Local)),
            );
            layers.push((folder.join(layout::SETTINGS), Layer::Project));
        }
        layers.extend(user_dir.map(|user_dir| (user_dir.join(layout::SETTINGS), Layer::User)));
        let files = layers.into_iter().filter_map(|(path, layer)| {
            self.settings.get(path.clone(), || SettingsFile::load(self.sources, &path, layer).map(Arc::new))
        });
        Settings::merge(files.collect(), environment.session_variables(), &Launch::default())
    }

    /// Highest first: a later drop-in beats an earlier one, and all beat the main file.
    fn list_managed_settings(&self, managed: &Path) -> Vec<PathBuf> {
        let drop_ins = self.sources.entries(&managed.join(layout::MANAGED_DROP_INS)).unwrap_or_default();
        let is_read = |path: &PathBuf| paths::extension(path) == "json" && !paths::name(path).starts_with('.');
        let drop_ins = drop_ins.into_iter().rev().map(|entry| entry.path).filter(is_read);
        drop_ins.chain([managed.join(layout::MANAGED_SETTINGS)]).collect()
    }
}

/// A cache that threads share. Two may compute one value at once, and then both get the first result.
pub struct Memo<K, V>(Mutex<HashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    pub fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(value) = lock().get(&key) {
            return value.clone();
        }
        // The lock is not held meanwhile, because `compute` may hand this thread other work that needs it.
        let value = compute();
        lock().entry(key).or_insert(value).clone()
    }
}
