//! Lineup's memory folders, which are not Claude Code's.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{LINEUP, LineupRole};
use crate::host::layout;
use crate::host::{CATALOG, MemoryScope};
use crate::source::{File, Sources, Span, paths};
use crate::syntax::markdown;

pub struct RoleMemory {
    pub role: &'static LineupRole,
    pub scope: MemoryScope,
    /// `None` if it is under a home folder that is not being read.
    pub folder: Option<PathBuf>,
    /// The headings of the sections in user memory that concern this project, when the scope is `project`.
    sections: Vec<Span>,
    is_filled: bool,
}

impl RoleMemory {
    pub(super) fn load(
        sources: &Sources,
        role: &'static LineupRole,
        scope: MemoryScope,
        project: &Path,
        home: Option<&Path>,
    ) -> Self {
        let user_root = home.map(|home| layout::config_folder(home).join(layout::MEMORY));
        let root = match scope {
            MemoryScope::User => user_root.clone(),
            MemoryScope::Local => Some(project.join(".lineup").join("memory")),
            MemoryScope::Project => home.map(|home| {
                let encoded = project.to_string_lossy().replace(['/', '\\', ':'], "-");
                layout::config_folder(home).join(layout::PROJECTS).join(encoded).join(layout::MEMORY)
            }),
        };
        let names = [format!("{}-{}", LINEUP.plugin, role.name), role.name.clone()];
        let candidates = |root: &Option<PathBuf>| {
            root.iter().flat_map(|root| names.iter().map(|name| root.join(name))).collect::<Vec<_>>()
        };
        let filled = candidates(&root)
            .into_iter()
            .find(|folder| sources.entries(folder).is_ok_and(|entries| !entries.is_empty()));
        let user_folders = candidates(&user_root).into_iter().filter(|_| scope == MemoryScope::Project);
        let indexes = user_folders.filter_map(|folder| sources.read(&folder.join(&CATALOG.memory.index)).ok());
        Self {
            role,
            scope,
            sections: indexes.flat_map(|index| sections_about(&index, project)).collect(),
            is_filled: filled.is_some(),
            folder: filled.or_else(|| candidates(&root).into_iter().next()),
        }
    }

    /// The sections that Lineup's first run here will move to the project's folder.
    pub fn pending(&self) -> &[Span] {
        if self.is_filled { &[] } else { &self.sections }
    }

    /// The sections that it will never move, because that run is past.
    pub fn stranded(&self) -> &[Span] {
        if self.is_filled { &self.sections } else { &[] }
    }
}

fn sections_about(index: &Arc<File>, project: &Path) -> Vec<Span> {
    let (name, path) = (paths::name(project), project.to_string_lossy());
    let headings: Vec<_> = markdown::headings(&index.text).into_iter().filter(|heading| heading.level <= 2).collect();
    let ends = headings.iter().skip(1).map(|next| next.range.start).chain([index.text.len()]);
    let concerns_project = |(heading, end): &(&markdown::Heading, usize)| {
        let text = index.slice(heading.range.start..*end);
        let continues_name = |rest: &str| {
            rest.trim_start_matches('.').starts_with(|next: char| next.is_alphanumeric() || "-_".contains(next))
        };
        heading.title.strip_prefix("Project:").is_some_and(|title| title.trim().eq_ignore_ascii_case(&name))
            || text.match_indices(path.as_ref()).any(|(at, _)| !continues_name(&text[at + path.len()..]))
    };
    headings.iter().zip(ends).filter(concerns_project).map(|(heading, _)| index.span(heading.range.clone())).collect()
}
