//! The skills and MCP servers that agents can name.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Context;
use crate::host::layout;
use crate::host::{Definition, JsonFile, Loader, Memo, Skill, Skills, mcp};

#[derive(Default)]
pub struct References {
    /// Nearest first.
    skills: Vec<Arc<Skills>>,
    pub servers: Vec<KnownServer>,
}

#[derive(Clone)]
pub struct KnownServer {
    pub name: String,
    pub plugin: Option<String>,
    /// What follows `mcp__` in the names of its tools.
    pub spelled: String,
}

/// What several contexts would otherwise each read.
#[derive(Default)]
pub(super) struct ReferenceCache {
    skills: Memo<(PathBuf, Option<String>), Arc<Skills>>,
    json: Memo<PathBuf, Option<Arc<JsonFile>>>,
}

impl References {
    /// Reads nothing unless an agent refers to something.
    pub(super) fn gather(loader: &Loader, context: &Context, cache: &ReferenceCache) -> Self {
        let (sources, environment) = (loader.sources, loader.environment);
        // The text counts too, so that an editor can complete skills while the YAML is broken.
        let names_skills = |definition: &Definition| {
            definition.field("skills").is_some()
                || (!definition.frontmatter.is_readable() && definition.file.text.contains("\nskills:"))
        };
        let names_servers = |definition: &Definition| {
            let entries = definition.tools.iter().chain(&definition.denied).flat_map(|list| &list.entries);
            !definition.servers.is_empty() || entries.into_iter().any(|entry| entry.text.starts_with("mcp__"))
        };
        let (needs_skills, needs_servers) =
            (context.definitions().any(names_skills), context.definitions().any(names_servers));
        let mut references = Self::default();
        if !needs_skills && !needs_servers {
            return references;
        }
        let mut projects =
            context.project.as_deref().map(|project| loader.projects_around(project)).unwrap_or_default();
        projects.extend(environment.add_dirs.iter().map(PathBuf::as_path));
        let plugins = || context.session.plugins.iter().rev().chain(context.local_plugins.iter());
        let managed = environment.managed_folder();

        if needs_skills {
            let folders = managed
                .as_deref()
                .into_iter()
                .chain(projects.iter().copied())
                .map(|folder| layout::config_folder(folder));
            for folder in folders.chain(environment.user_dir()) {
                references
                    .skills
                    .push(cache.skills.get((folder.clone(), None), || Arc::new(Skills::of_folder(sources, &folder))));
            }
            for plugin in plugins() {
                let key = (plugin.root.clone(), Some(plugin.name.clone()));
                references.skills.push(cache.skills.get(key, || Arc::new(Skills::of_plugin(sources, plugin))));
            }
        }
        if needs_servers {
            let read =
                |path: PathBuf| cache.json.get(path.clone(), || JsonFile::read(sources, &path)?.ok().map(Arc::new));
            let personal = [environment.personal_home().cloned(), environment.user_dir()].into_iter().flatten();
            let files = projects
                .iter()
                .map(|project| project.join(layout::MCP_CONFIG))
                .chain(managed.map(|folder| folder.join(layout::MANAGED_MCP_CONFIG)));
            for json in files.chain(personal.map(|folder| folder.join(layout::USER_STATE))).filter_map(read) {
                let by_project = json.root.get("projects").into_iter().flat_map(|projects| projects.entries());
                let by_project =
                    by_project.filter(|entry| projects.contains(&Path::new(&entry.key))).map(|entry| &entry.node);
                let owners = by_project.chain([&json.root]).filter(|owner| owner.get("mcpServers").is_some());
                references.servers.extend(owners.flat_map(mcp::server_names).map(|name| KnownServer::new(name, None)));
            }
            let of_plugins = plugins()
                .flat_map(|plugin| plugin.servers.iter().map(|name| KnownServer::new(name, Some(&plugin.name))));
            references.servers.extend(of_plugins);
        }
        references
    }

    pub fn skill(&self, name: &str) -> Option<&Skill> {
        self.skills.iter().find_map(|skills| skills.get(name))
    }

    pub fn skill_names(&self) -> impl Iterator<Item = &str> {
        self.skills.iter().flat_map(|skills| skills.names())
    }
}

impl KnownServer {
    pub fn new(name: &str, plugin: Option<&str>) -> Self {
        Self { name: name.to_owned(), plugin: plugin.map(str::to_owned), spelled: mcp::spelled_in_tools(name, plugin) }
    }
}
