use std::path::{Path, PathBuf};

use crate::host::layout;
use crate::host::{JsonFile, Marketplace, Plugin, Reader};
use crate::source::Sources;
use crate::syntax::Node;

/// Claude Code's records of the plugins and marketplaces on this machine.
#[derive(Default)]
pub struct Installed {
    plugins: Option<JsonFile>,
    marketplaces: Option<JsonFile>,
}

impl Installed {
    pub fn load(sources: &Sources, user_dir: &Path) -> Self {
        let read = |name: &str| JsonFile::read(sources, &user_dir.join(layout::PLUGINS).join(name))?.ok();
        Self { plugins: read(layout::INSTALLED_PLUGINS), marketplaces: read(layout::KNOWN_MARKETPLACES) }
    }

    /// The folder that `name@marketplace` was installed in for a session in `project`.
    pub fn install_path(&self, id: &str, project: &Path) -> Option<PathBuf> {
        let installs = self.plugins.as_ref()?.root.get("plugins")?.get(id)?.one_or_many();
        let is_for_project =
            |install: &&Node| text(install, "projectPath").is_some_and(|path| project.starts_with(path));
        let is_for_all = |install: &&Node| text(install, "projectPath").is_none();
        let install = installs.iter().find(is_for_project).or_else(|| installs.iter().find(is_for_all))?;
        text(install, "installPath").map(PathBuf::from)
    }

    /// Loads `name@marketplace`. A marketplace that is a directory serves its plugins in place.
    pub fn plugin(&self, reader: Reader, id: &str, install_path: Option<&Path>) -> Option<Plugin> {
        let (name, marketplace) = id.rsplit_once('@')?;
        let known = self.marketplaces.as_ref().and_then(|json| json.root.get(marketplace));
        let source = known.and_then(|known| known.get("source"));
        let directory =
            source.filter(|source| text(source, "source") == Some("directory")).and_then(|source| text(source, "path"));
        let location = directory.or_else(|| text(known?, "installLocation"));
        let marketplace = location.and_then(|location| Marketplace::load(reader.sources, Path::new(location)));
        let mut entries = marketplace.iter().flat_map(Marketplace::local_plugins);
        let entry = entries.find(|(_, listed)| text(listed.entry, "name") == Some(name));
        let in_place = directory.and(entry.as_ref()).map(|(folder, _)| folder.as_path());
        Some(Plugin::load(reader, in_place.or(install_path)?, entry.as_ref().map(|(_, listed)| *listed)))
    }
}

fn text<'a>(node: &'a Node, key: &str) -> Option<&'a str> {
    node.get(key)?.text()
}
