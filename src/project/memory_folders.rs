use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashSet;

use super::Context;
use crate::host::{CATALOG, Definition, Loader, MemoryScope, Scope, memory};
use crate::source::{File, Kind, git, paths};

/// Claude Code's memory folders for one project, by scope and folder name.
#[derive(Default)]
pub struct MemoryFolders(pub BTreeMap<(MemoryScope, String), MemoryFolder>);

pub struct MemoryFolder {
    pub path: PathBuf,
    pub index: Option<Arc<File>>,
    /// It is local memory, yet git tracks a file of it or would add one.
    pub is_exposed_to_git: bool,
}

impl MemoryFolders {
    pub(super) fn gather(loader: &Loader, context: &Context) -> Self {
        let mut folders = Self::default();
        let Some(project) = &context.project else { return folders };
        let user_dir = loader.environment.user_dir();
        let uses_user_memory = |definition: &Definition| {
            definition.memory.as_ref().is_some_and(|memory| memory.value == MemoryScope::User)
        };
        let is_home = Some(project) == loader.environment.home.as_ref();
        for scope in MemoryScope::ALL {
            let is_relevant =
                if scope == MemoryScope::User { context.definitions().any(uses_user_memory) } else { !is_home };
            if !is_relevant {
                continue;
            }
            let Some(root) = scope.root(project, user_dir.as_deref()) else { continue };
            let Ok(entries) = loader.sources.entries(&root) else { continue };
            let unignored =
                (scope == MemoryScope::Local).then(|| git::unignored_files(&root).ok()).flatten().unwrap_or_default();
            let exposed: HashSet<_> =
                unignored.iter().filter_map(|file| file.strip_prefix(&root).ok()?.iter().next()).collect();
            for entry in entries.into_iter().filter(|entry| entry.kind == Some(Kind::Folder)) {
                let index = loader.sources.read(&entry.path.join(&CATALOG.memory.index)).ok();
                let is_exposed_to_git = entry.path.file_name().is_some_and(|name| exposed.contains(name));
                folders.0.insert(
                    (scope, paths::name(&entry.path)),
                    MemoryFolder { path: entry.path, index, is_exposed_to_git },
                );
            }
        }
        folders
    }

    pub fn of(&self, definition: &Definition) -> Option<&MemoryFolder> {
        if definition.scope() == Scope::BuiltIn {
            return None;
        }
        let scope = definition.memory.as_ref()?.value;
        self.0.get(&(scope, memory::folder_name(&definition.id)))
    }
}
