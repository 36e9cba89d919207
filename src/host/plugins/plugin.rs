use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::host::layout;
use crate::host::{CATALOG, Effect, Fault, Folder, Hooks, JsonFile, Origin, Problem, Reader, Scope, mcp};
use crate::source::{Listing, Sources, Span, paths};
use crate::syntax::Node;

pub struct Plugin {
    pub name: String,
    pub root: PathBuf,
    pub version: Option<String>,
    pub agents: Arc<Folder>,
    /// Files in `agents/` that a manifest's list leaves out, with that list's key.
    pub unlisted: Vec<(PathBuf, Span)>,
    pub hooks: Hooks,
    pub servers: Vec<String>,
    pub skill_folders: Vec<PathBuf>,
    pub command_folders: Vec<PathBuf>,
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
            agents: Arc::new(Folder::of(Scope::Plugin, Vec::new(), Vec::new())),
            unlisted: Vec::new(),
            hooks: Hooks::default(),
            servers: Vec::new(),
            skill_folders: vec![root.join(layout::SKILLS)],
            command_folders: vec![root.join(layout::COMMANDS)],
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
        }
        plugin.read_hooks(sources, &layout::plugin_hooks(root));
        plugin.read_servers(sources, &root.join(layout::MCP_CONFIG));
        plugin.read_agents(reader, declared, entry);
        plugin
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
        self.skill_folders.extend(items("skills").filter_map(path));
        self.command_folders.extend(items("commands").filter_map(path));
        for item in items("hooks") {
            match path(item) {
                Some(path) => self.read_hooks(sources, &path),
                None => self.hooks.extend(Hooks::from_events(&json.file, item.get("hooks").unwrap_or(item))),
            }
        }
        for item in items("mcpServers") {
            match path(item) {
                Some(path) => self.read_servers(sources, &path),
                None => self.servers.extend(mcp::server_names(item).map(str::to_owned)),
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
            && entry.entry("agents").is_some()
        {
            let span = marketplace.file.span(strict.key_range.clone());
            self.problems.push(Problem::new(Effect::Fatal, span, Fault::ManifestConflict));
        }
    }

    /// A manifest's `agents` replaces the folder, and a marketplace entry's adds to either.
    fn read_agents(&mut self, reader: Reader, declared: Option<(&JsonFile, &Node)>, entry: Option<(&JsonFile, &Node)>) {
        let sources = reader.sources;
        let origin = Origin { scope: Scope::Plugin, namespace: vec![self.name.clone()] };
        let default_folder = self.root.join(layout::AGENTS);
        let (mut files, mut named) = (Vec::new(), HashSet::new());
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

    fn read_hooks(&mut self, sources: &Sources, path: &Path) {
        if let Some(json) = self.read_json(sources, path, Effect::Partial) {
            self.hooks.extend(Hooks::of(&json.file, &json.root, Effect::Partial));
        }
    }

    fn read_servers(&mut self, sources: &Sources, path: &Path) {
        if let Some(json) = self.read_json(sources, path, Effect::Partial) {
            self.servers.extend(mcp::server_names(&json.root).map(str::to_owned));
        }
    }

    /// Reads each file once. If it is broken, that has `effect`.
    fn read_json(&mut self, sources: &Sources, path: &Path, effect: Effect) -> Option<JsonFile> {
        let json = JsonFile::read(sources, path).filter(|_| !self.files.iter().any(|read| read == path))?;
        self.files.push(path.to_owned());
        json.map_err(|problem| self.problems.push(Problem { effect, ..problem })).ok()
    }
}
