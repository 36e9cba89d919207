//! Agents that are in no place where Claude Code looks, but that the user asked to have judged.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;

use super::{Request, Workspace};
use crate::host::layout;
use crate::host::{Folder, Instructions, Loader, Scope};
use crate::source::{Kind, paths};

impl Workspace<'_> {
    /// Adds `agent-dirs`, and the named files that belong to no scope, to the nearest project.
    pub(super) fn add_loose_agents(&mut self, loader: &Loader, request: &Request) {
        let config = self.selection.config;
        for folder in &config.agent_dirs {
            self.adopt(config.root().unwrap_or(&folder.value), loader.folder(&folder.value, Scope::Project));
        }
        let is_agent_like = |path: &&PathBuf| {
            let marker = path.ancestors().find(|folder| folder.ends_with(layout::CONFIG_FOLDER));
            let is_other_kind = marker.is_some_and(|marker| {
                [layout::SKILLS, layout::COMMANDS].iter().any(|kind| path.starts_with(marker.join(kind)))
            });
            let is_for_other_host =
                path.ancestors().any(|folder| layout::OTHER_HOSTS.iter().any(|name| folder.ends_with(name)));
            let is_instruction =
                Instructions::is_rule_file(path) || layout::INSTRUCTION_FILES.iter().any(|name| path.ends_with(name));
            paths::extension(path) == "md"
                && !is_instruction
                && !is_other_kind
                && !is_for_other_host
                && loader.sources.kind(path) != Some(Kind::Folder)
        };
        if !request.adopts_files {
            return;
        }
        let mut named: HashSet<_> = request.paths.iter().filter(is_agent_like).collect();
        if named.is_empty() {
            return;
        }
        let (mut seen, mut loaded) = (HashSet::default(), HashSet::default());
        for session in self.contexts.iter().map(|context| &context.session) {
            for folder in session.all_folders().filter(|folder| seen.insert(Arc::as_ptr(folder))) {
                let files = folder
                    .definitions
                    .iter()
                    .map(|definition| &definition.file.path)
                    .chain(folder.unread.iter().map(|unread| &unread.path));
                loaded.extend(files);
            }
            loaded.extend(session.skill_folders.iter().flat_map(|folder| {
                folder.skills.iter().map(|skill| &skill.file.path).chain(folder.strays.iter().map(|stray| &stray.path))
            }));
            loaded.extend(session.plugins.iter().flat_map(|plugin| &plugin.unlisted).map(|(path, _)| path));
        }
        named.retain(|path| !loaded.contains(path));
        let mut by_folder: BTreeMap<&Path, Vec<_>> = BTreeMap::new();
        for path in request.paths.iter().filter(|path| named.remove(path)) {
            by_folder.entry(path.parent().unwrap_or(path)).or_default().push((path.clone(), Scope::Project.into()));
        }
        for (folder, files) in by_folder {
            self.adopt(folder, Arc::new(Folder::from_files(loader.reader(), Scope::Project, files)));
        }
    }

    fn adopt(&mut self, near: &Path, folder: Arc<Folder>) {
        let at = |folder: &Path| self.contexts.iter().position(|context| context.project.as_deref() == Some(folder));
        let nearest = near.ancestors().find_map(at).unwrap_or(0);
        if let Some(context) = self.contexts.get_mut(nearest) {
            context.add_folder(folder);
        }
    }
}
