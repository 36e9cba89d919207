//! The MCP servers that agents can name.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Context;
use crate::host::CATALOG;
use crate::host::mcp::{self, Server};
use crate::host::{Definition, JsonFile, Loader, Memo, layout};

/// An MCP server that some file defines.
#[derive(Clone)]
pub struct KnownServer {
    pub name: String,
    pub plugin: Option<String>,
    /// What follows `mcp__` in the names of its tools.
    pub spelled: String,
}

/// What several contexts would otherwise each read.
pub(super) type JsonCache = Memo<PathBuf, Option<Arc<JsonFile>>>;

impl KnownServer {
    pub fn new(name: &str, plugin: Option<&str>) -> Self {
        Self { name: name.to_owned(), plugin: plugin.map(str::to_owned), spelled: mcp::spelled_in_tools(name, plugin) }
    }
}

/// Those of the session. Nothing is read unless an agent's list could refer to one.
pub(super) fn servers(loader: &Loader, context: &Context, cache: &JsonCache) -> Vec<KnownServer> {
    let (sources, environment) = (loader.sources, loader.environment);
    let names_servers = |definition: &Definition| {
        let mut entries = definition.tools.iter().chain(definition.denied.as_deref()).flat_map(|list| &list.entries);
        !definition.servers.is_empty() || entries.any(|entry| CATALOG.tool(entry.name()).is_none())
    };
    if !context.definitions().any(names_servers) {
        return Vec::new();
    }
    let mut projects = context.project.as_deref().map(|project| loader.projects_around(project)).unwrap_or_default();
    projects.extend(environment.add_dirs.iter().map(PathBuf::as_path));
    let managed = environment.managed_folder().map(|folder| folder.join(layout::MANAGED_MCP_CONFIG));
    let personal = [environment.personal_home().cloned(), environment.user_dir()].into_iter().flatten();
    let files = projects
        .iter()
        .map(|project| project.join(layout::MCP_CONFIG))
        .chain(managed)
        .chain(personal.map(|folder| folder.join(layout::USER_STATE)));

    let mut servers = Vec::new();
    for json in files.filter_map(|path| cache.get(path.clone(), || JsonFile::read(sources, &path)?.ok().map(Arc::new)))
    {
        let by_project = json.root.get("projects").into_iter().flat_map(|projects| projects.entries());
        let by_project = by_project.filter(|entry| projects.contains(&Path::new(&entry.key))).map(|entry| &entry.node);
        for owner in by_project.chain([&json.root]).filter(|owner| owner.get("mcpServers").is_some()) {
            servers.extend(Server::all_in(&json, owner).map(|server| KnownServer::new(&server.name, None)));
        }
    }
    for plugin in context.session.plugins.iter().rev() {
        servers.extend(plugin.servers.iter().map(|server| KnownServer::new(&server.name, Some(&plugin.name))));
    }
    servers
}
