use std::path::{Path, PathBuf};

use foldhash::HashSet;

use crate::host::layout;
use crate::host::plugins::Listed;
use crate::host::{CATALOG, Effect, Fault, JsonFile, Problem};
use crate::source::{Sources, paths};
use crate::syntax::Node;

pub struct Marketplace {
    pub path: PathBuf,
    root: PathBuf,
    json: Option<JsonFile>,
    pub problems: Vec<Problem>,
}

impl Marketplace {
    /// `None` if `root` is not a marketplace.
    pub fn load(sources: &Sources, root: &Path) -> Option<Self> {
        let path = layout::marketplace_manifest(root);
        let read = JsonFile::read(sources, &path)?;
        let problems = Vec::from_iter(read.as_ref().err().cloned());
        let mut marketplace = Self { path, root: root.to_owned(), json: read.ok(), problems };
        if let Some(json) =
            marketplace.json.as_ref().filter(|json| !json.root.get("plugins").is_some_and(Node::is_list))
        {
            marketplace.problems.push(Problem::new(
                Effect::Fatal,
                json.opening_brace(&json.root),
                Fault::LacksList { key: "plugins" },
            ));
        }
        let missing =
            marketplace.local_plugins().filter(|(folder, _)| !sources.is_folder(folder)).filter_map(|(_, listed)| {
                let source = listed.entry.get("source")?;
                let fault = Fault::PluginFolderMissing { written: source.text()?.to_owned() };
                Some(Problem::new(Effect::Doubtful, listed.marketplace.span(source), fault))
            });
        let missing: Vec<_> = missing.collect();
        marketplace.problems.extend(missing);
        marketplace.problems.extend(marketplace.json.as_ref().map(faulty_entries).unwrap_or_default());
        Some(marketplace)
    }

    /// Every entry of `plugins`.
    pub fn entries(&self) -> impl Iterator<Item = Listed<'_>> {
        self.json.iter().flat_map(|marketplace| {
            marketplace
                .root
                .get("plugins")
                .map_or(&[][..], Node::items)
                .iter()
                .map(move |entry| Listed { marketplace, entry })
        })
    }

    /// The plugins that are in the marketplace's own tree, each with its folder.
    pub fn local_plugins(&self) -> impl Iterator<Item = (PathBuf, Listed<'_>)> {
        self.json.iter().flat_map(move |marketplace| {
            let plugin_root =
                marketplace.root.find("metadata.pluginRoot").and_then(|entry| entry.node.text()).unwrap_or(".");
            let entries = marketplace.root.get("plugins").map_or(&[][..], Node::items).iter();
            entries.filter_map(move |entry| {
                let source = entry.get("source")?.text().filter(|source| !source.contains(':'))?;
                let base =
                    if source.starts_with('.') { self.root.clone() } else { paths::absolute(&self.root, plugin_root) };
                let folder = paths::absolute(&base, source);
                folder.starts_with(&self.root).then_some((folder, Listed { marketplace, entry }))
            })
        })
    }
}

fn faulty_entries(json: &JsonFile) -> Vec<Problem> {
    let (mut problems, mut names) = (Vec::new(), HashSet::default());
    let lacking = |node: &Node, key, effect| {
        node.get(key).is_none().then(|| Problem::new(effect, json.opening_brace(node), Fault::Lacks { key }))
    };
    problems.extend(["name", "owner"].into_iter().filter_map(|key| lacking(&json.root, key, Effect::Doubtful)));
    let has_plugin_root = json.root.find("metadata.pluginRoot").is_some();
    for entry in json.root.get("plugins").map_or(&[][..], Node::items) {
        problems.extend(["name", "source"].into_iter().filter_map(|key| lacking(entry, key, Effect::Partial)));
        if let Some(node) = entry.get("name")
            && let Some(name) = node.text().filter(|name| !names.insert(*name))
        {
            problems.push(Problem::new(
                Effect::Doubtful,
                json.span(node),
                Fault::PluginRepeated { name: name.to_owned() },
            ));
        }
        let Some(source) = entry.get("source") else { continue };
        match (source.text(), source.get("source").and_then(|kind| CATALOG.plugin_sources.get(kind.text()?))) {
            (Some(path), _) => {
                let is_relative =
                    path.starts_with("./") || path == "." || (has_plugin_root && !path.contains([':', '/']));
                let is_inside = is_relative && !path.split('/').any(|part| part == "..");
                problems.extend(
                    (!is_inside).then(|| Problem::new(Effect::Partial, json.span(source), Fault::SourceNotRelative)),
                );
            }
            (None, Some(keys)) => problems.extend(keys.iter().filter_map(|key| lacking(source, key, Effect::Partial))),
            (None, None) => {
                problems.push(Problem::new(Effect::Doubtful, json.opening_brace(source), Fault::UnknownSource))
            }
        }
    }
    problems
}
