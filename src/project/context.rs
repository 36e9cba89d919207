use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use foldhash::HashSet;

use super::Selection;
use super::Workflows;
use super::memory_folders::MemoryFolders;
use super::references::{self, JsonCache};
use super::scripts::HookScripts;
use super::{KnownServer, LocalPlugins, Startup};
use crate::config::Config;
use crate::host::layout;
use crate::host::{
    Autorun, AutorunKind, Definition, Document, Folder, Hooks, JsonFile, Layer, Loader, Plugin, Problem, SETTING_KEYS,
    Session, SettingsFile, Skill, SkillFolder,
};
use crate::host::{Instructions, Miscased};
use crate::lineup::{self, Tactics};
use crate::privilege::Reaches;
use crate::source::{Listing, Sources, Span, git, paths};

/// One session, the files that are judged in it, and the facts about the disk that their rules need.
pub struct Context<'a> {
    /// `None` for a plugin that is judged alone.
    pub project: Option<PathBuf>,
    pub session: Session,
    /// For the search for routes, which has to know what files there are.
    pub sources: Sources,
    /// The same without anything personal, if that differs and there are roles to judge.
    shared_session: Option<Session>,
    pub reaches: Reaches,
    pub shared_reaches: Reaches,
    pub selection: Arc<Selection<'a>>,
    pub local_plugins: Arc<LocalPlugins>,

    pub folders: Vec<Arc<Folder>>,
    pub skill_folders: Vec<Arc<SkillFolder>>,
    pub settings_files: Vec<Arc<SettingsFile>>,
    pub plugins: Vec<Arc<Plugin>>,
    /// The definitions that the run reports on, as positions in `folders` and in that folder.
    selected: Vec<(usize, usize)>,
    /// The same for `skill_folders`.
    selected_skills: Vec<(usize, usize)>,

    /// The MCP servers of its session, if an agent could refer to one.
    pub servers: Vec<KnownServer>,
    pub scripts: HookScripts,
    /// The project's own `.mcp.json`.
    pub mcp_config: Option<Result<JsonFile, Problem>>,
    /// Files that Claude Code never reads, each with the place where its contents belong.
    pub misplaced_files: Vec<(Span, &'static str)>,
    pub miscased: Vec<Miscased>,
    pub instructions: Instructions,
    /// The project's `settings.local.json`, unless git tracks it.
    pub personal_settings: Vec<PathBuf>,

    /// The names at the top of the project, if a rule starts with one slash.
    pub top_folders: HashSet<String>,
    pub memory: MemoryFolders,
    pub team_files: Vec<Span>,
    pub tactics: Tactics,
    pub workflows: Workflows,
    pub(super) exposures: super::exposures::Exposures,
    startups: OnceLock<Vec<Startup>>,
}

impl<'a> Context<'a> {
    pub(super) fn new(
        loader: &Loader,
        project: Option<&Path>,
        selection: &Arc<Selection<'a>>,
        local_plugins: &Arc<LocalPlugins>,
    ) -> Self {
        let environment = loader.environment;
        let needs_shared = selection.config.has_policy() && !environment.isolated;
        Self {
            project: project.map(Path::to_owned),
            session: loader.session(project, environment),
            sources: loader.sources.clone(),
            shared_session: needs_shared.then(|| loader.session(project, &environment.isolate())),
            reaches: Reaches::default(),
            shared_reaches: Reaches::default(),
            selection: Arc::clone(selection),
            local_plugins: Arc::clone(local_plugins),
            folders: Vec::new(),
            settings_files: Vec::new(),
            plugins: Vec::new(),
            selected: Vec::new(),
            selected_skills: Vec::new(),
            servers: Vec::new(),
            scripts: HookScripts::default(),
            mcp_config: None,
            misplaced_files: Vec::new(),
            miscased: Vec::new(),
            instructions: Instructions::default(),
            personal_settings: Vec::new(),

            top_folders: HashSet::default(),
            skill_folders: Vec::new(),
            memory: MemoryFolders::default(),
            team_files: Vec::new(),
            tactics: Tactics::default(),
            workflows: Workflows::default(),
            exposures: Default::default(),
            startups: OnceLock::new(),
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

    pub(super) fn gather(&mut self, loader: &Loader, cache: &JsonCache) {
        for (at, folder) in self.folders.iter().enumerate() {
            let covered = folder
                .definitions
                .iter()
                .enumerate()
                .filter(|(_, definition)| self.selection.covers(&definition.file.path));
            self.selected.extend(covered.map(|(index, _)| (at, index)));
        }
        for (at, folder) in self.skill_folders.iter().enumerate() {
            let covered = folder.skills.iter().enumerate().filter(|(_, skill)| self.selection.covers(&skill.file.path));
            self.selected_skills.extend(covered.map(|(index, _)| (at, index)));
        }
        if self.project.is_some() {
            self.workflows = Workflows::load(loader.sources, &self.session);
            self.settings_files.extend(self.workflows.runs.iter().flat_map(|run| &run.step.written).cloned());
        }
        self.servers = references::servers(loader, self, cache);
        self.scripts = HookScripts::gather(loader.sources, self);
        self.gather_project_files(loader.sources);
        self.memory = MemoryFolders::gather(loader, self);

        let project = self.project.as_deref();
        let local = project.and(self.local_plugins.lineup.as_ref());
        let lineup = self.session.plugins.iter().chain(local).rfind(|plugin| lineup::is_lineup(plugin));
        self.tactics = Tactics::load(loader.sources, project, lineup.map(|plugin| plugin.root.as_path()));
        let own_folder =
            project.map(layout::config_folder).filter(|folder| Some(folder) != loader.environment.user_dir().as_ref());
        if let Some(folder) = own_folder
            && project != loader.environment.home.as_deref()
        {
            let files = Listing::of(loader.sources, &folder.join(layout::TEAMS), &[]).files.into_iter();
            self.team_files = files
                .filter(|path| matches!(paths::extension(path), "json" | "yaml" | "yml"))
                .map(Span::whole)
                .collect();
        }
    }

    fn gather_project_files(&mut self, sources: &Sources) {
        let Some(project) = &self.project else { return };
        // In a plugin's root, these are the plugin's own files.
        if sources.kind(&layout::plugin_manifest(project)).is_none() {
            self.mcp_config = JsonFile::read(sources, &project.join(layout::MCP_CONFIG));
        }
        self.miscased = Miscased::all_in(sources, project);
        self.instructions = Instructions::load(sources, project);
        let is_plugin_file = |path: &Path| self.local_plugins.files.contains(path);
        for (name, place) in &SETTING_KEYS.misplaced_files {
            let path = paths::absolute(project, name);
            // Beside the right folder or file, one of a like name is kept there on purpose.
            if place.starts_with(layout::CONFIG_FOLDER) && sources.kind(&project.join(place)).is_some() {
                continue;
            }
            let path = match name.ends_with('/') {
                true => Listing::of(&sources.without_gaps(), &path, &[])
                    .files
                    .into_iter()
                    .find(|file| paths::extension(file) == "md"),
                false => Some(path),
            };
            if let Some(path) = path
                && let Ok(file) = sources.read(&path)
                && !is_plugin_file(&path)
                && !file.text.trim().is_empty()
            {
                self.misplaced_files.push((file.span(0..0), place));
            }
        }
        let has_rooted_rule =
            self.settings_files.iter().flat_map(|file| &file.rules).any(|rule| rule.text.contains("(/"));
        if has_rooted_rule || !self.skill_folders.is_empty() {
            self.top_folders =
                sources.entries(project).unwrap_or_default().iter().map(|entry| paths::name(&entry.path)).collect();
        }
        let locals = self.settings_files.iter().filter(|file| file.layer == Layer::Local && !file.rules.is_empty());
        self.personal_settings = locals.map(|file| file.path.clone()).filter(|path| !git::tracks(path)).collect();
    }

    pub fn config(&self) -> &'a Config {
        self.selection.config
    }

    /// What runs by itself, of the files that are judged here.
    pub fn startups(&self) -> &[Startup] {
        self.startups.get_or_init(|| {
            let owns = |autorun: &Autorun| match (autorun.plugin, autorun.owner) {
                (Some(root), _) => self.plugins.iter().any(|plugin| plugin.root == root),
                (None, Some(owner)) => self.selection.covers(&owner.file.path),
                (None, None) => {
                    autorun.kind == AutorunKind::Server
                        || self.settings_files.iter().any(|file| file.path == autorun.span.path())
                }
            };
            let own = self.session.autoruns().into_iter().filter(owns);
            own.map(|autorun| Startup::of(&autorun, &self.session, &self.sources)).collect()
        })
    }

    /// Whether a file is one person's own: outside the project, or a `settings.local.json` that git does not track.
    pub fn is_personal(&self, path: &Path) -> bool {
        let is_local = path.ends_with(layout::LOCAL_SETTINGS);
        let is_above = self.project.as_ref().is_some_and(|project| !path.starts_with(project));
        is_above || self.personal_settings.iter().any(|own| own == path) || (is_local && !git::tracks(path))
    }

    pub fn sessions(&self) -> impl Iterator<Item = &Session> {
        self.workflows.sessions(&self.session)
    }

    /// The session in which a settings file is judged. A workflow's flags apply only in its own.
    pub fn session_of(&self, file: &Arc<SettingsFile>) -> &Session {
        let run =
            self.workflows.runs.iter().find(|run| run.step.written.iter().any(|written| Arc::ptr_eq(written, file)));
        run.map_or(&self.session, |run| &run.session)
    }

    pub fn definitions(&self) -> impl Iterator<Item = &Definition> {
        self.selected.iter().filter_map(|&(folder, index)| self.folders.get(folder)?.definitions.get(index))
    }

    /// The skills and commands that the run reports on.
    pub fn skills(&self) -> impl Iterator<Item = &Skill> {
        self.selected_skills.iter().filter_map(|&(folder, index)| self.skill_folders.get(folder)?.skills.get(index))
    }

    pub fn documents(&self) -> impl Iterator<Item = &Document> {
        self.definitions().map(|definition| &definition.document).chain(self.skills().map(|skill| &skill.document))
    }

    /// The skill that an agent preloads by this name, which for a plugin's may lack the prefix.
    pub fn preloaded_skill(&self, name: &str) -> Option<&Skill> {
        let in_plugin = || {
            self.session.plugins.iter().rev().find_map(|plugin| self.session.skill(&format!("{}:{name}", plugin.name)))
        };
        self.session.skill(name).or_else(in_plugin).or_else(|| self.local_plugins.skill(name))
    }

    /// The session in which roles are judged, so that nobody's personal deny rule hides a breach.
    pub fn shared_session(&self) -> &Session {
        self.shared_session.as_ref().unwrap_or(&self.session)
    }

    /// Whether a definition is the team's rather than one person's.
    pub fn is_shared(&self, definition: &Definition) -> bool {
        self.shared_session().all_folders().any(|folder| folder.holds(definition))
    }

    /// Whether this context reports on a definition.
    pub fn judges(&self, definition: &Definition) -> bool {
        self.folders.iter().any(|folder| folder.holds(definition)) && self.selection.covers(&definition.file.path)
    }

    /// The hooks that take effect: those of settings, plugins and documents.
    pub fn hooks(&self) -> impl Iterator<Item = &Hooks> {
        let in_settings = self.settings_files.iter().filter(|file| !file.is_void).map(|file| &file.hooks);
        let in_documents = self.documents().filter(|document| document.loads).map(|document| &document.hooks);
        in_settings.chain(self.plugins.iter().map(|plugin| &plugin.hooks)).chain(in_documents)
    }

    /// The files judged here that are not documents.
    pub(super) fn other_files(&self) -> impl Iterator<Item = &PathBuf> {
        let unread = self.folders.iter().flat_map(|folder| &folder.unread).map(|unread| &unread.path);
        let of_plugins = self
            .plugins
            .iter()
            .flat_map(|plugin| plugin.files.iter().chain(plugin.unlisted.iter().map(|(path, _)| path)));
        let workflows = self
            .workflows
            .runs
            .iter()
            .map(|run| &run.step.span)
            .chain(self.workflows.problems.iter().map(|problem| &problem.span));
        let stray = self
            .team_files
            .iter()
            .chain(workflows)
            .chain(&self.tactics.misplaced)
            .chain(self.misplaced_files.iter().map(|(span, _)| span))
            .map(|span| &span.file.path);
        unread
            .chain(self.settings_files.iter().map(|file| &file.path))
            .chain(self.instructions.files.iter().map(|file| &file.path))
            .chain(&self.instructions.misnamed)
            .chain(of_plugins)
            .chain(&self.tactics.files)
            .chain(self.miscased.iter().filter_map(|miscased| miscased.files.first()))
            .chain(stray)
            .chain(self.skill_folders.iter().flat_map(|folder| &folder.strays).map(|stray| &stray.path))
            .chain(
                self.mcp_config
                    .iter()
                    .chain(self.session.managed_servers.as_deref())
                    .map(|json| json.as_ref().map_or_else(|problem| &problem.span.file.path, |json| &json.file.path)),
            )
    }
}
