use std::collections::BTreeMap;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::autorun::CodeQuestion;
use super::mcp::Server;
use super::permissions::{Access, Call, CallError, Place, Roles};
use super::permissions::{List, PermissionRule, RuleSet};
use super::sandbox::Sandbox;
use super::skills::SkillRoster;
use super::{JsonFile, Memo, Problem, ToolList, layout};
use crate::programs::Code;
use crate::source::{Span, Spanned, git, paths};

use super::{
    Agent, CATALOG, Definition, Extensions, Folder, Hooks, Launch, Layer, Plugin, Scope, SessionId, Settings, Skill,
    SkillFolder,
};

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
    /// The servers of the project's `.mcp.json`.
    pub servers: Arc<[Server]>,
    /// `managed-mcp.json`. Where there is one, only its servers start.
    pub managed_servers: Option<Arc<Result<JsonFile, Problem>>>,
    pub skill_folders: Vec<Arc<SkillFolder>>,
    skill_roster: OnceLock<SkillRoster>,
    pub place: Place,
    /// `--add-dir`
    pub added_folders: Vec<PathBuf>,
    /// By an agent's id, a further folder in which it keeps notes.
    pub extra_memory: BTreeMap<String, PathBuf>,
    /// Nothing personal has been read.
    pub is_isolated: bool,
    /// The same session under each of its launch's extremes.
    pub extremes: Vec<Session>,
    /// The files that each autorun runs. Every launch in this folder shares them.
    pub(super) code: Arc<Memo<CodeQuestion, Arc<Code>>>,
    sandbox: OnceLock<Option<Sandbox>>,
    open_grants: OnceLock<RuleSet>,
    in_auto_mode: OnceLock<Option<Box<Session>>>,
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
            servers: Arc::default(),
            managed_servers: None,
            skill_folders: Vec::new(),
            skill_roster: OnceLock::new(),
            place,
            added_folders: Vec::new(),
            extra_memory: BTreeMap::new(),
            is_isolated: false,
            extremes: Vec::new(),
            code: Arc::default(),
            sandbox: OnceLock::new(),
            open_grants: OnceLock::new(),
            in_auto_mode: OnceLock::new(),
        }
    }

    /// The session that another launch gives in the same folder. It shares all that this one has loaded.
    pub fn relaunched(&self, launch: Launch) -> Self {
        let is_remote = launch.is_remote();
        let settings = self.settings.relaunched(&launch, |file| match file.layer {
            _ if self.launch.layers.iter().any(|layer| Arc::ptr_eq(layer, file)) => false,
            Layer::Project => true,
            Layer::Local => !is_remote || self.is_isolated || git::tracks(&file.path),
            Layer::Flags | Layer::Managed | Layer::Given | Layer::User => !is_remote,
        });
        let is_kept = |scope: Scope| match scope {
            Scope::BuiltIn => true,
            Scope::Project => launch.reads(Layer::Project),
            Scope::User => launch.reads(Layer::User) && !is_remote,
            Scope::Managed | Scope::Flag | Scope::Plugin => !is_remote,
        };
        let drops_project_plugins = !launch.is_trusted || !launch.reads(Layer::Project);
        let mut session = Self {
            roles: self.roles.clone(),
            folders: self.folders.iter().filter(|folder| is_kept(folder.scope)).cloned().collect(),
            disabled: self.disabled.clone(),
            servers: Arc::clone(&self.servers),
            managed_servers: if is_remote { None } else { self.managed_servers.clone() },
            plugins: if is_remote { Vec::new() } else { self.plugins.clone() },
            skill_folders: self.skill_folders.iter().filter(|folder| is_kept(folder.scope)).cloned().collect(),
            added_folders: if is_remote { Vec::new() } else { self.added_folders.clone() },
            extra_memory: self.extra_memory.clone(),
            is_isolated: self.is_isolated,
            code: Arc::clone(&self.code),
            extremes: launch.extremes.iter().map(|extreme| self.relaunched(extreme.clone())).collect(),
            ..Self::new(launch, settings, Arc::clone(&self.extensions), self.place.clone())
        };
        if drops_project_plugins {
            let of_project = self
                .skill_folders
                .iter()
                .flat_map(|folder| if folder.scope == Scope::Project { &folder.plugins[..] } else { &[] });
            for root in of_project {
                self.plugins
                    .iter()
                    .filter(|plugin| plugin.root == *root)
                    .for_each(|plugin| session.remove_plugin(&plugin.name));
            }
        }
        session
    }

    /// A copy that shares all that this one has loaded.
    pub fn duplicate(&self) -> Self {
        self.relaunched(self.launch.clone())
    }

    /// The same session with more allow rules.
    pub fn allowing(&self, rules: &[String]) -> Self {
        let mut launch = self.launch.clone();
        launch.add_allow_rules(rules, &self.place.cwd);
        self.relaunched(launch)
    }

    /// The same in auto mode, unless the settings fix another mode or disable that one.
    pub fn in_auto_mode(&self) -> Option<&Self> {
        let launch = || Launch { id: SessionId::Auto, ..self.launch.clone() }.in_mode(&CATALOG.permission_modes.auto);
        self.in_auto_mode
            .get_or_init(|| self.settings.may_start_in_auto().then(|| Box::new(self.relaunched(launch()))))
            .as_deref()
    }

    pub fn sandbox(&self) -> Option<&Sandbox> {
        self.sandbox.get_or_init(|| Sandbox::of(&self.settings)).as_ref()
    }

    /// The grants of the skills that an allow rule lets the model start, and that do not fork.
    pub fn open_grants(&self) -> &RuleSet {
        self.open_grants.get_or_init(|| {
            if self.settings.rules(List::Allow).iter().all(|rule| rule.tool != "Skill") {
                return RuleSet::default();
            }
            let is_in = |list, skill: &Skill| {
                let rules = self.settings.rules(list);
                [&skill.name, &skill.id]
                    .into_iter()
                    .any(|name| rules.for_call(&Call::Skill(name.clone()), &self.place).is_some())
            };
            let inline = self.skills().filter(|skill| skill.fork.is_none() && skill.person_only.is_none());
            let open = inline.filter(|skill| is_in(List::Allow, skill) && !is_in(List::Deny, skill));
            open.flat_map(|skill| skill.grants.iter().cloned()).collect()
        })
    }

    /// The skill whose grant this is, if it is one of [`Self::open_grants`].
    pub fn granting_skill(&self, rule: &PermissionRule) -> Option<&Skill> {
        if self.open_grants().is_empty() || rule.list != List::Allow || paths::extension(rule.span.path()) != "md" {
            return None;
        }
        self.skills().find(|skill| Arc::ptr_eq(&skill.file, &rule.span.file))
    }

    /// Adds a folder below the others of its scope.
    pub fn add_folder(&mut self, folder: Arc<Folder>) {
        self.in_auto_mode.take();
        let is_empty = folder.definitions.is_empty() && folder.unread.is_empty();
        if is_empty || self.all_folders().any(|loaded| Arc::ptr_eq(loaded, &folder)) {
            return;
        }
        if matches!(folder.scope, Scope::Project | Scope::User) && self.settings.plugins_only("agents").is_some() {
            self.disabled.push(folder);
        } else {
            self.folders.insert(self.folders.partition_point(|loaded| loaded.scope <= folder.scope), folder);
        }
    }

    pub fn add_skills(&mut self, folder: Arc<SkillFolder>) {
        let is_blocked =
            matches!(folder.scope, Scope::Project | Scope::User) && self.settings.plugins_only("skills").is_some();
        if !folder.is_empty() && !is_blocked && !self.skill_folders.iter().any(|loaded| Arc::ptr_eq(loaded, &folder)) {
            self.skill_folders.push(folder);
            self.forget_derived();
        }
    }

    fn forget_derived(&mut self) {
        self.skill_roster.take();
        self.open_grants.take();
        self.in_auto_mode.take();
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
        self.forget_derived();
    }

    pub fn remove_plugin(&mut self, name: &str) {
        for plugin in self.plugins.extract_if(.., |plugin| plugin.name == name) {
            self.folders.retain(|folder| !Arc::ptr_eq(folder, &plugin.agents));
            self.skill_folders.retain(|folder| !Arc::ptr_eq(folder, &plugin.skills));
        }
        self.forget_derived();
    }

    /// The folders in which reading needs no approval, each with the setting that adds it.
    pub fn working_folders(&self) -> impl Iterator<Item = (PathBuf, Option<Span>)> {
        let given = std::iter::once(&self.place.cwd).chain(&self.added_folders).map(|folder| (folder.clone(), None));
        let added = self.settings.additional_folders().flat_map(|Spanned { value, span }| {
            let folder = self.place.resolve(value.trim());
            [self.place.through_links(&folder), Some(folder)]
                .into_iter()
                .flatten()
                .map(move |folder| (folder, Some(span.clone())))
        });
        given.chain(added)
    }

    /// The key that keeps an access to this path out, if the path is outside the folders that count as inside for it.
    pub fn blocked_outside(&self, access: Access, path: &Path) -> Option<Span> {
        let key = self.settings.blocks_outside(access)?;
        let is_local_settings =
            access == Access::Edit && *path == layout::config_folder(&self.place.cwd).join(layout::LOCAL_SETTINGS);
        (is_local_settings || !self.unblocked_folders().iter().any(|folder| path.starts_with(folder))).then_some(key)
    }

    /// The working folders under the two `block…OutsideWorkingDirectories` keys, where a project's own additions do not count.
    pub fn unblocked_folders(&self) -> Vec<PathBuf> {
        let shared = self.settings.files.iter().find(|file| file.layer == Layer::Project);
        let is_shared = |span: &Span| shared.is_some_and(|file| file.path == span.path());
        self.working_folders()
            .filter(|(_, span)| !span.as_ref().is_some_and(is_shared))
            .map(|(folder, _)| folder)
            .collect()
    }

    /// The key that keeps the server of an MCP tool from starting.
    pub fn blocks_tool(&self, tool: &str) -> Option<Span> {
        let spelled = super::mcp::Entry::parse(tool)?.server;
        let server = self.servers.iter().find(|server| super::mcp::spelled_in_tools(&server.name, None) == spelled);
        server.map_or_else(|| self.settings.blocks_server(spelled, None), |server| self.blocks_project_server(server))
    }

    pub(super) fn blocks_project_server(&self, server: &Server) -> Option<Span> {
        let exclusive = self.managed_servers.as_ref().and_then(|read| read.as_ref().as_ref().ok());
        let is_left_out = |json: &&JsonFile| Server::all_in(json, &json.root).all(|own| own.name != server.name);
        let by_file = exclusive.filter(is_left_out).map(|json| json.file.span(0..0));
        self.settings.blocks_server(&server.name, Some(server)).or(by_file)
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

    /// The skill that a workflow's prompt starts.
    pub fn prompt_command(&self) -> Option<&Skill> {
        self.skill(self.launch.runner.command.as_ref()?)
    }

    /// The hooks of the settings and the plugins, which see every actor's calls.
    pub fn hooks(&self) -> impl Iterator<Item = &Hooks> {
        let in_settings = self.settings.in_force().map(|file| &file.hooks);
        let in_plugins = self.plugins.iter().filter(|plugin| plugin.loads()).map(|plugin| &plugin.hooks);
        in_settings.chain(in_plugins).filter(|hooks| self.settings.runs_hooks(hooks))
    }

    /// The definition that wins for each id.
    pub fn roster(&self) -> BTreeMap<&str, &Definition> {
        let mut roster = BTreeMap::new();
        for definition in self.folders.iter().flat_map(|folder| folder.loaded()) {
            roster.entry(definition.id.as_str()).or_insert(definition);
        }
        roster
    }

    /// The definitions that win their ids, starting with the built-ins.
    pub fn winners(&self) -> impl Iterator<Item = &Definition> {
        let definitions = self.folders.iter().rev().flat_map(|folder| folder.definitions.iter().rev());
        definitions
            .filter(|definition| self.winner(&definition.id).is_some_and(|winner| std::ptr::eq(winner, *definition)))
    }

    /// Every agent that one with the Agent tool can launch, starting with the built-ins.
    pub fn launchable(&self) -> impl Iterator<Item = Agent<'_>> {
        self.winners().map(|definition| self.resolve(definition)).filter(Agent::launches)
    }

    /// Reads a call that is written like a rule, such as `Bash(git push)`.
    pub fn call(&self, text: &str) -> Result<Call, CallError> {
        Call::parse(text, &self.place, &self.extensions)
    }

    /// Equal for two agents that get the same verdict on every call, and cheap to work out. `None` for an agent that has
    /// something of its own: hooks, servers, a rule about it, or the guard.
    pub fn likeness<'a>(&self, definition: &'a Definition) -> Option<impl Clone + Eq + Hash + use<'a>> {
        let is_plain =
            definition.hooks.groups.is_empty() && definition.servers.is_empty() && definition.scope() != Scope::BuiltIn;
        if !is_plain || self.settings.guard.is_some() || self.settings.denial_of_agent(&definition.id).is_some() {
            return None;
        }
        let names = |list: &'a ToolList| {
            let mut names: Vec<_> = list.entries.iter().map(|entry| entry.text.as_str()).collect();
            names.sort_unstable();
            names
        };
        Some((
            definition.tools.as_ref().map(names),
            definition.denied.as_deref().map(names),
            definition.permission_mode.as_ref().map(|mode| mode.value),
            definition.memory.as_ref().map(|memory| memory.value.name()),
            definition.background.is_some(),
        ))
    }

    pub fn resolve<'a>(&'a self, definition: &'a Definition) -> Agent<'a> {
        Agent::resolve(definition, self)
    }
}
