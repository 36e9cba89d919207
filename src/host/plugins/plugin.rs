use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;

use crate::host::SETTING_KEYS;
use crate::host::layout;
use crate::host::mcp::Server;
use crate::host::skills::{SkillFolder, SkillPaths};
use crate::host::{CATALOG, Effect, Fault, Folder, Hooks, JsonFile, Origin, Problem, Reader, Scope, mcp};
use crate::source::{Listing, Sources, Span, Spanned, paths};
use crate::syntax::Node;

pub struct Plugin {
    pub name: String,
    pub root: PathBuf,
    pub version: Option<String>,
    pub manifest: Option<JsonFile>,
    pub agents: Arc<Folder>,
    /// Files in `agents/` that a manifest's list leaves out, with that list's key.
    pub unlisted: Vec<(PathBuf, Span)>,
    pub hooks: Hooks,
    pub servers: Vec<Server>,
    pub programs: Vec<super::PluginProgram>,
    /// Keys of its manifest and its hooks files that the catalog lacks.
    pub unknown: Vec<crate::host::Unmodelled>,
    pub skills: Arc<SkillFolder>,
    /// The `agent` of its settings.json.
    pub main_agent: Option<Spanned<String>>,
    pub problems: Vec<Problem>,
    /// The JSON files that were read for it.
    pub files: Vec<PathBuf>,
}

/// A marketplace's entry for a plugin, which can add to the manifest or stand in for it.
#[derive(Clone, Copy)]
pub struct Listed<'a> {
    pub marketplace: &'a JsonFile,
    pub entry: &'a Node,
}

impl Plugin {
    pub fn load(reader: Reader, root: &Path, listed: Option<Listed>) -> Self {
        let sources = reader.sources;
        let mut plugin = Self {
            name: paths::name(root),
            root: root.to_owned(),
            version: None,
            manifest: None,
            agents: Arc::new(Folder::of(Scope::Plugin, Vec::new(), Vec::new())),
            unlisted: Vec::new(),
            hooks: Hooks { is_from_plugin: true, ..Hooks::default() },
            programs: Vec::new(),
            unknown: Vec::new(),
            servers: Vec::new(),
            skills: Arc::new(SkillFolder {
                scope: Scope::Plugin,
                skills: Vec::new(),
                strays: Vec::new(),
                plugins: Vec::new(),
            }),
            main_agent: None,
            problems: Vec::new(),
            files: Vec::new(),
        };
        let manifest = plugin.read_json(sources, &layout::plugin_manifest(root), Effect::Fatal);
        let entry = listed.map(|listed| (listed.marketplace, listed.entry));
        let declared = manifest.as_ref().map(|manifest| (manifest, &manifest.root));
        for (json, declaration) in entry.into_iter().chain(declared) {
            plugin.declare(sources, json, declaration);
        }
        if let Some((manifest, declaration)) = declared {
            plugin.check_manifest(manifest, declaration, listed);
            plugin.check_manifest_folder(sources, manifest, listed);
        }
        plugin.read_hooks(sources, &layout::plugin_hooks(root));
        plugin.read_servers(sources, &root.join(layout::MCP_CONFIG));
        plugin.read_program_files(sources);
        plugin.read_agents(reader, declared, entry);
        plugin.read_skills(reader, declared, entry);
        if let Some(json) = plugin.read_json(sources, &root.join(layout::SETTINGS), Effect::Doubtful) {
            plugin.main_agent = json
                .root
                .get("agent")
                .and_then(|id| Some(Spanned { value: id.text()?.to_owned(), span: json.span(id) }));
        }
        Self { manifest, ..plugin }
    }

    pub fn loads(&self) -> bool {
        !self.problems.iter().chain(&self.hooks.problems).any(Problem::is_fatal)
    }

    fn declare(&mut self, sources: &Sources, json: &JsonFile, declaration: &Node) {
        for (key, shape) in &CATALOG.manifest {
            if let Some(entry) = declaration.entry(key).filter(|entry| !shape.accepts(&entry.node)) {
                let culprit =
                    entry.node.one_or_many().iter().find(|item| !shape.accepts(item) && item.text().is_some());
                let span = culprit.map_or_else(|| json.file.span(entry.key_range.clone()), |item| json.span(item));
                self.problems.push(Problem::new(Effect::Fatal, span, Fault::Misshapen { key, shape }));
            }
        }
        let text = |key: &str| declaration.get(key).and_then(Node::text).map(str::to_owned);
        self.name = text("name").unwrap_or_else(|| self.name.clone());
        self.version = text("version").or(self.version.take());

        let root = self.root.clone();
        let items = |key: &str| declaration.get(key).map_or(&[][..], Node::one_or_many).iter();
        let path =
            |item: &Node| item.text().map(|path| paths::absolute(&root, path)).filter(|path| path.starts_with(&root));

        for item in items("hooks") {
            match path(item) {
                Some(path) => self.read_hooks(sources, &path),
                None => {
                    self.read_mods(json, item);
                    self.hooks.extend(Hooks::from_events(&json.file, item.get("hooks").unwrap_or(item)));
                }
            }
        }
        self.read_declared_programs(sources, json, declaration);
        for item in items("mcpServers") {
            match path(item) {
                // A bundle is an archive, whose servers no file here shows.
                _ if item.text().is_some_and(mcp::is_bundle) => self.servers.push(Server::bundle(json, item)),
                Some(path) => self.read_servers(sources, &path),
                None => self.servers.extend(Server::all_in(json, item)),
            }
        }
    }

    fn check_manifest(&mut self, manifest: &JsonFile, declaration: &Node, listed: Option<Listed>) {
        if declaration.entry("name").is_none() {
            self.problems.push(Problem::new(
                Effect::Fatal,
                manifest.opening_brace(declaration),
                Fault::Lacks { key: "name" },
            ));
        }
        if let Some(Listed { marketplace, entry }) = listed
            && let Some(strict) = entry.entry("strict").filter(|strict| strict.node.bool() == Some(false))
            && SETTING_KEYS.conflicting_plugin_keys.iter().any(|key| entry.entry(key).is_some())
        {
            let span = marketplace.file.span(strict.key_range.clone());
            self.problems.push(Problem::new(Effect::Fatal, span, Fault::ManifestConflict));
        }
    }

    /// Components belong beside the manifest's folder. Inside it, they load only if they are listed.
    fn check_manifest_folder(&mut self, sources: &Sources, manifest: &JsonFile, listed: Option<Listed>) {
        let texts = [Some(manifest), listed.map(|listed| listed.marketplace)]
            .map(|json| json.map_or("", |json| &json.file.text));
        for entry in sources.without_gaps().entries(&self.root.join(layout::MANIFEST_FOLDER)).unwrap_or_default() {
            let Some(name) = layout::COMPONENT_FOLDERS.into_iter().find(|name| entry.path.ends_with(name)) else {
                continue;
            };
            let is_listed = texts.iter().any(|text| text.contains(&format!("{}/{name}", layout::MANIFEST_FOLDER)));
            if !is_listed && !entry.is_link && !sources.is_folder(&self.root.join(name)) {
                let span = manifest.opening_brace(&manifest.root);
                self.problems.push(Problem::new(Effect::Partial, span, Fault::InManifestFolder { name }));
            }
        }
    }

    /// A manifest's `agents` replaces the folder, and a marketplace entry's adds to either.
    fn read_agents(&mut self, reader: Reader, declared: Option<(&JsonFile, &Node)>, entry: Option<(&JsonFile, &Node)>) {
        let sources = reader.sources;
        let origin = Origin { scope: Scope::Plugin, namespace: vec![self.name.clone()] };
        let default_folder = self.root.join(layout::AGENTS);
        let (mut files, mut named) = (Vec::new(), HashSet::default());
        for (json, declaration) in declared.into_iter().chain(entry) {
            for item in declaration.get("agents").map_or(&[][..], Node::one_or_many) {
                let Some(written) = item.text().filter(|path| path.ends_with(".md")) else { continue };
                let path = paths::absolute(&self.root, written);
                if sources.kind(&path).is_none() {
                    self.problems.push(Problem::new(
                        Effect::Partial,
                        json.span(item),
                        Fault::FileMissing { written: written.to_owned() },
                    ));
                } else if path.starts_with(&self.root) && named.insert(path.clone()) {
                    files.push((path, origin.clone()));
                }
            }
        }
        let listed = Folder::from_files(reader, Scope::Plugin, files);
        let replacing = declared
            .and_then(|(json, declaration)| Some(json.file.span(declaration.entry("agents")?.key_range.clone())));
        self.agents = Arc::new(match replacing.filter(|_| self.loads()) {
            None => Folder::load(reader, &default_folder, &origin).merge(listed),
            Some(key) => {
                let present = Listing::of(sources, &default_folder, &CATALOG.loading.skipped_folders).files.into_iter();
                let is_agent = |path: &Path| sources.read(path).is_ok_and(|file| file.text.starts_with("---"));
                let left_out =
                    present.filter(|path| paths::extension(path) == "md" && !named.contains(path) && is_agent(path));
                self.unlisted = left_out.map(|path| (path, key.clone())).collect();
                listed
            }
        });
    }

    /// A declared `skills` adds to the folder, and `commands` replaces it.
    fn read_skills(&mut self, reader: Reader, declared: Option<(&JsonFile, &Node)>, entry: Option<(&JsonFile, &Node)>) {
        let root = self.root.as_path();
        let listed = |key: &str| -> Vec<PathBuf> {
            let items = declared
                .iter()
                .chain(&entry)
                .filter_map(|(_, declaration)| declaration.get(key))
                .flat_map(Node::one_or_many);
            items
                .filter_map(Node::text)
                .map(|path| paths::absolute(root, path))
                .filter(|path| path.starts_with(root))
                .collect()
        };
        let (mut skills, mut commands) = (listed("skills"), listed("commands"));
        // Entries that share their marketplace's root have only the skills that each lists.
        let shares_root = entry.is_some_and(|(marketplace, entry)| {
            marketplace.file.path == layout::marketplace_manifest(root) && entry.get("skills").is_some()
        });
        let default_folder = root.join(layout::SKILLS);
        if reader.sources.is_folder(&default_folder) {
            skills.extend((!shares_root).then_some(default_folder));
        } else if skills.is_empty() && reader.sources.kind(&root.join(layout::SKILL_FILE)).is_some() {
            skills.push(root.to_owned());
        }
        if commands.is_empty() {
            commands.push(root.join(layout::COMMANDS));
        }
        let origin = Origin { scope: Scope::Plugin, namespace: vec![self.name.clone()] };
        self.skills = Arc::new(SkillFolder::load(
            reader,
            &origin,
            &SkillPaths { skills: &skills, commands: &commands, plugin_root: Some(root) },
        ));
    }

    fn read_hooks(&mut self, sources: &Sources, path: &Path) {
        if let Some(json) = self.read_json(sources, path, Effect::Partial) {
            self.hooks.extend(Hooks::of(&json.file, &json.root, Effect::Partial));
            // An event that guards calls is fatal there, and `Hooks::of` has said so.
            let is_lost = |key: &String| CATALOG.hooks.events.contains_key(key) && !CATALOG.hooks.guards.contains(key);
            if let Some(stray) = json.root.entries().iter().find(|entry| is_lost(&entry.key)) {
                let (span, event) = (json.file.span(stray.key_range.clone()), stray.key.clone());
                self.hooks.problems.push(Problem::new(Effect::Partial, span, Fault::EventOutsideHooks { event }));
            }
            self.read_mods(&json, &json.root);
            let is_known =
                |key: &str| SETTING_KEYS.hooks_file_keys.contains(&key) || CATALOG.hooks.events.contains_key(key);
            self.note_unknown_keys(&json, &json.root, is_known);
        }
    }

    fn read_servers(&mut self, sources: &Sources, path: &Path) {
        if let Some(json) = self.read_json(sources, path, Effect::Partial) {
            self.servers.extend(Server::all_in(&json, &json.root));
        }
    }

    /// Reads each file once. If it is broken, that has `effect`.
    pub(super) fn read_json(&mut self, sources: &Sources, path: &Path, effect: Effect) -> Option<JsonFile> {
        if self.files.iter().any(|read| read == path) {
            return None;
        }
        let json = JsonFile::read(sources, path)?;
        self.files.push(path.to_owned());
        json.map_err(|problem| self.problems.push(Problem { effect, ..problem })).ok()
    }
}
