use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::references::ReferenceCache;
use super::{Context, Places, Request, Selection};
use crate::config::Config;
use crate::host::teams::TeamState;
use crate::host::{Definition, Environment, FlagAgents, Folder, Loader, Marketplace, Plugin, Scope};
use crate::lineup::{self, Setup};
use crate::source::{Kind, Spanned, paths};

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
    /// Folders that no fix may edit: managed files, installed plugins and team state.
    pub read_only: Vec<PathBuf>,
}

impl<'a> Workspace<'a> {
    pub fn load(loader: &Loader, config: &'a Config, request: &Request) -> Self {
        Self::of_places(loader, config, request, &Places::find(loader, config, request))
    }

    pub fn of_places(loader: &Loader, config: &'a Config, request: &Request, places: &Places) -> Self {
        let selection = Arc::new(Selection::new(loader, config, request));
        let marketplaces: Vec<_> =
            places.plugin_roots.iter().filter_map(|root| Marketplace::load(loader.sources, root)).collect();
        let local_plugins = Arc::new(local_plugins(loader, places, &marketplaces));

        let others = places.projects.iter().filter(|project| **project != places.primary);
        let projects: Vec<_> = std::iter::once(&places.primary).chain(others).collect();
        // Loaded beforehand, so that two sessions do not both read a folder that they share.
        projects.par_iter().for_each(|project| drop(loader.project_folder(project)));
        let context = |project: Option<&Path>| Context::new(loader, project, &selection, &local_plugins);
        let mut contexts = vec![context(Some(&places.primary))];
        contexts.par_extend(projects.par_iter().skip(1).map(|project| context(Some(project))));
        let alone = local_plugins.iter().filter(|plugin| !loader.environment.plugin_dirs.contains(&plugin.root));
        contexts.extend(alone.map(|plugin| context(None).with_plugin(plugin)));

        let mut workspace = Self {
            selection,
            contexts,
            marketplaces,
            flag: loader.flag.clone(),
            teams: TeamState::default(),
            undefined_agent_types: Vec::new(),
            lineup: None,
            read_only: Vec::new(),
        };
        workspace.add_loose_agents(loader, request);
        workspace.assign_owners(loader);
        workspace.read_only = workspace.read_only_folders(loader.environment, &local_plugins);
        let cache = ReferenceCache::default();
        workspace.contexts.par_iter_mut().for_each(|context| context.gather(loader, &cache));
        workspace.load_personal_state(loader, request, &places.primary);
        workspace
    }

    pub fn definitions(&self) -> impl Iterator<Item = &Definition> {
        self.contexts.iter().flat_map(Context::definitions)
    }

    pub fn file_count(&self) -> usize {
        let overrides = self.lineup.iter().flat_map(|setup| &setup.overrides).map(|own| &own.path);
        let others = self.marketplaces.iter().map(|own| &own.path).chain(self.flag.iter().map(|flag| &flag.file.path));
        let others = others
            .chain(self.teams.files())
            .chain(overrides)
            .chain(self.contexts.iter().flat_map(Context::other_files));
        let others = others.filter(|path| self.selection.covers(path));
        let files: HashSet<_> =
            self.definitions().map(|own| &own.file.path).chain(others).map(|path| path.as_os_str()).collect();
        files.len()
    }

    /// Adds `agent-dirs`, and the named files that belong to no scope, to the nearest project.
    fn add_loose_agents(&mut self, loader: &Loader, request: &Request) {
        let config = self.selection.config;
        for folder in &config.agent_dirs {
            self.adopt(config.root().unwrap_or(&folder.value), loader.folder(&folder.value, Scope::Project));
        }
        let is_agent_like = |path: &&PathBuf| {
            let marker = path.ancestors().find(|folder| folder.ends_with(".claude"));
            let is_other_kind = marker
                .is_some_and(|marker| ["skills", "commands"].iter().any(|own| path.starts_with(marker.join(own))));
            paths::extension(path) == "md" && !is_other_kind && loader.sources.kind(path) != Some(Kind::Folder)
        };
        let mut named: HashSet<_> =
            request.paths.iter().filter(|_| request.adopts_files).filter(is_agent_like).collect();
        if named.is_empty() {
            return;
        }
        let (mut seen, mut loaded) = (HashSet::new(), HashSet::new());
        for session in self.contexts.iter().map(|context| &context.session) {
            for folder in session.all_folders().filter(|folder| seen.insert(Arc::as_ptr(folder))) {
                let files = folder
                    .definitions
                    .iter()
                    .map(|own| &own.file.path)
                    .chain(folder.unread.iter().map(|own| &own.path));
                loaded.extend(files);
            }
            loaded.extend(session.plugins.iter().flat_map(|plugin| &plugin.unlisted).map(|(path, _)| path));
        }
        named.retain(|path| !loaded.contains(path));
        let mut by_folder: BTreeMap<&Path, Vec<_>> = BTreeMap::new();
        for path in request.paths.iter().filter(|path| named.remove(path)) {
            by_folder.entry(path.parent().unwrap_or(path)).or_default().push((path.clone(), Scope::Project.into()));
        }
        for (folder, files) in by_folder {
            self.adopt(folder, Arc::new(Folder::from_files(loader.sources, Scope::Project, files)));
        }
    }

    fn adopt(&mut self, near: &Path, folder: Arc<Folder>) {
        let at = |folder: &Path| self.contexts.iter().position(|context| context.project.as_deref() == Some(folder));
        let nearest = near.ancestors().find_map(at).unwrap_or(0);
        if let Some(context) = self.contexts.get_mut(nearest) {
            context.add_folder(folder);
        }
    }

    /// Many sessions load the same file. It is judged once: in its own project if it has one, or else in the first.
    fn assign_owners(&mut self, loader: &Loader) {
        let mut claims = Claims::default();
        for context in &mut self.contexts {
            let own = context.project.as_ref().map(|project| loader.project_folder(project));
            let own = own.filter(|own| context.session.all_folders().any(|loaded| Arc::ptr_eq(loaded, own)));
            context.folders.extend(own.filter(|own| claims.folders.insert(Arc::as_ptr(own))));
            claims.plugins.extend(context.plugins.iter().map(|plugin| plugin.root.clone()));
        }
        for context in &mut self.contexts {
            let session = &context.session;
            context
                .plugins
                .extend(session.plugins.iter().filter(|own| claims.plugins.insert(own.root.clone())).cloned());
            context
                .settings_files
                .extend(session.settings.files.iter().filter(|own| claims.settings.insert(own.path.clone())).cloned());
            let folders = session.all_folders().filter(|own| !matches!(own.scope, Scope::Plugin | Scope::BuiltIn));
            context.folders.extend(folders.filter(|own| claims.folders.insert(Arc::as_ptr(own))).cloned());
            context.folders.extend(context.plugins.iter().map(|plugin| Arc::clone(&plugin.agents)));
        }
    }

    fn read_only_folders(&self, environment: &Environment, local_plugins: &[Arc<Plugin>]) -> Vec<PathBuf> {
        // They are off limits even to a run that does not load them.
        let machine = Environment { isolated: false, managed_dir: None, ..environment.clone() };
        let state = machine
            .user_dir()
            .into_iter()
            .flat_map(|user_dir| ["plugins", "teams", "tasks"].map(|name| user_dir.join(name)));
        let local: HashSet<_> =
            local_plugins.iter().map(|plugin| &plugin.root).chain(&environment.plugin_dirs).collect();
        let installed = self
            .contexts
            .iter()
            .flat_map(|context| &context.plugins)
            .map(|plugin| &plugin.root)
            .filter(|root| !local.contains(root));
        state.chain(machine.managed_folder()).chain(environment.managed_dir.iter().chain(installed).cloned()).collect()
    }

    fn load_personal_state(&mut self, loader: &Loader, request: &Request, primary: &Path) {
        let mut plugins = self.contexts.iter().flat_map(|context| &context.session.plugins);
        self.lineup =
            Setup::load(loader.sources, loader.environment, primary, plugins.find(|own| lineup::is_lineup(own)));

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
            self.undefined_agent_types.extend(member.agent_type.clone().filter(|own| !is_defined(&own.value)));
        }
    }
}

#[derive(Default)]
struct Claims {
    folders: HashSet<*const Folder>,
    settings: HashSet<PathBuf>,
    plugins: HashSet<PathBuf>,
}

/// The plugins that the marketplaces list, and those that only have a manifest.
fn local_plugins(loader: &Loader, places: &Places, marketplaces: &[Marketplace]) -> Vec<Arc<Plugin>> {
    let listed: Vec<_> = marketplaces
        .iter()
        .flat_map(Marketplace::local_plugins)
        .filter(|(root, _)| loader.sources.is_folder(root))
        .collect();
    let listed_roots: HashSet<_> = listed.iter().map(|(root, _)| root).collect();
    let has_manifest =
        |root: &Path| loader.sources.kind(&root.join(crate::host::MANIFEST_FOLDER).join("plugin.json")).is_some();
    let unlisted: Vec<_> =
        places.plugin_roots.iter().filter(|root| !listed_roots.contains(root) && has_manifest(root)).collect();
    let listed = listed.par_iter().map(|(root, listed)| Arc::new(Plugin::load(loader.sources, root, Some(*listed))));
    listed.chain(unlisted.par_iter().map(|root| loader.plugin(root))).collect()
}
