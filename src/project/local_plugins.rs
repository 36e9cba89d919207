//! The plugins under the checked paths, which references may name even where they are not loaded.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::{Discovered, KnownServer};
use crate::host::SETTING_KEYS;
use crate::host::{Loader, Marketplace, Plugin, Skill, layout};
use crate::lineup;

/// Indexed once for the whole run, so that each reference costs the same however many plugins there are.
pub struct LocalPlugins {
    pub all: Vec<Arc<Plugin>>,
    /// The JSON files that were read for them.
    pub files: HashSet<PathBuf>,
    pub lineup: Option<Arc<Plugin>>,
    index: OnceLock<Index>,
}

#[derive(Default)]
struct Index {
    names: HashSet<String>,
    /// Each agent's id, and its id without the prefix, to its id.
    agents: HashMap<String, String>,
    /// The same for skills, to a plugin's position and the skill's.
    skills: HashMap<String, (usize, usize)>,
    servers: HashMap<String, KnownServer>,
}

impl LocalPlugins {
    /// The plugins that the marketplaces list, and those that only have a manifest.
    pub fn load(loader: &Loader, places: &Discovered, marketplaces: &[Marketplace]) -> Self {
        let listed: Vec<_> = marketplaces
            .iter()
            .flat_map(Marketplace::local_plugins)
            .filter(|(root, _)| loader.sources.is_folder(root))
            .collect();
        let listed_roots: HashSet<_> = listed.iter().map(|(root, _)| root).collect();
        let has_manifest = |root: &Path| loader.sources.kind(&layout::plugin_manifest(root)).is_some();
        let with_manifest = places.plugin_roots.iter().filter(|root| has_manifest(root));
        let has_mark = |root: &&PathBuf| {
            SETTING_KEYS.plugin_marks.iter().any(|mark| loader.sources.kind(&root.join(mark)).is_some())
        };
        let bare = places.bare_plugins.iter().filter(|root| !has_manifest(root)).filter(has_mark);
        let unlisted: Vec<_> = with_manifest.chain(bare).filter(|root| !listed_roots.contains(root)).collect();
        let listed =
            listed.par_iter().map(|(root, listed)| Arc::new(Plugin::load(loader.reader(), root, Some(*listed))));
        let all: Vec<_> = listed.chain(unlisted.par_iter().map(|root| loader.plugin(root))).collect();
        let files = all.iter().flat_map(|plugin| plugin.files.iter().cloned()).collect();
        Self {
            files,
            lineup: all.iter().rfind(|plugin| lineup::is_lineup(plugin)).cloned(),
            all,
            index: OnceLock::new(),
        }
    }

    /// Those of the plugin or the marketplace whose root this is.
    pub fn at(loader: &Loader, root: &Path) -> Self {
        let places = Discovered { plugin_roots: [root.to_owned()].into(), ..Discovered::default() };
        Self::load(loader, &places, Marketplace::load(loader.sources, root).as_slice())
    }

    pub fn has(&self, name: &str) -> bool {
        self.index().names.contains(name)
    }

    /// The id of the agent that is called so, with or without its prefix.
    pub fn agent_id(&self, name: &str) -> Option<&str> {
        self.index().agents.get(name).map(String::as_str)
    }

    pub fn skill(&self, name: &str) -> Option<&Skill> {
        let &(plugin, at) = self.index().skills.get(name)?;
        self.all.get(plugin)?.skills.skills.get(at)
    }

    /// By what follows `mcp__` in its tools' names, in any case.
    pub fn server(&self, spelled: &str) -> Option<&KnownServer> {
        self.index().servers.get(&spelled.to_ascii_lowercase())
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let mut index = Index::default();
            let spellings = |id: &str| [id.to_owned(), id.rsplit(':').next().unwrap_or(id).to_owned()];
            for (position, plugin) in self.all.iter().enumerate().rev() {
                index.names.insert(plugin.name.clone());
                for definition in &plugin.agents.definitions {
                    index.agents.extend(spellings(&definition.id).map(|name| (name, definition.id.clone())));
                }
                for (at, skill) in plugin.skills.skills.iter().enumerate() {
                    index.skills.extend(
                        [&skill.id, &skill.name]
                            .into_iter()
                            .flat_map(|id| spellings(id))
                            .map(|name| (name, (position, at))),
                    );
                }
                let servers = plugin.servers.iter().map(|server| KnownServer::new(&server.name, Some(&plugin.name)));
                index.servers.extend(servers.map(|server| (server.spelled.to_ascii_lowercase(), server)));
            }
            index
        })
    }
}
