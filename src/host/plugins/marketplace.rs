use std::path::{Path, PathBuf};

use crate::host::layout;
use crate::host::plugins::Listed;
use crate::host::{Effect, Fault, JsonFile, Problem};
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
