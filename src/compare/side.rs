//! One state of the repository.

use std::path::Path;

use foldhash::HashMap;

use super::moves::Moves;
use super::scripts::Scripts;
use crate::config::Config;
use crate::host::{Document, Folder, Memo};
use crate::project::Workspace;
use crate::source::Sources;

/// A workspace, with what comparing it needs.
pub struct Side<'a> {
    pub workspace: &'a Workspace<'a>,
    pub(super) sources: &'a Sources,
    pub(super) scripts: Scripts<'a>,
    /// The text of each agent's file.
    texts: HashMap<&'a Path, &'a str>,
    /// By a folder's address, the ids in it whose files the other side lacks or has otherwise.
    edited: Memo<usize, Vec<&'a str>>,
}

impl<'a> Side<'a> {
    /// `root` is the repository's.
    pub fn new(workspace: &'a Workspace<'a>, sources: &'a Sources, root: &'a Path, moves: &'a Moves) -> Self {
        let definitions =
            workspace.contexts.iter().flat_map(|context| &context.folders).flat_map(|folder| &folder.definitions);
        Self {
            workspace,
            sources,
            scripts: Scripts::new(sources, root, moves),
            texts: definitions
                .map(|definition| (definition.file.path.as_path(), definition.file.text.as_str()))
                .collect(),
            edited: Memo::default(),
        }
    }

    pub(super) fn config(&self) -> &'a Config {
        self.workspace.selection.config
    }

    pub(super) fn edited_ids(&self, folder: &'a Folder, other: &Side) -> Vec<&'a str> {
        let is_edited = |document: &Document| {
            document.path().is_some_and(|path| other.texts.get(path) != Some(&document.file.text.as_str()))
        };
        self.edited.get(std::ptr::from_ref(folder) as usize, || {
            folder
                .loaded()
                .filter(|definition| is_edited(definition))
                .map(|definition| definition.id.as_str())
                .collect()
        })
    }

    /// What only one side excludes is still compared, so that an exclusion cannot hide its own change.
    pub(super) fn both_exclude(sides: [&Side; 2], path: &Path) -> bool {
        sides.iter().all(|side| side.config().excludes(path, false))
    }
}
