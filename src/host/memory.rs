use std::path::{Path, PathBuf};

use serde::Serialize;

use super::CATALOG;

/// In order of how far what an agent learns can travel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum MemoryScope {
    Local,
    Project,
    User,
}

impl MemoryScope {
    pub const ALL: [Self; 3] = [Self::User, Self::Project, Self::Local];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|scope| scope.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Project => "project",
            Self::Local => "local",
        }
    }

    /// The folder that holds each agent's memory of this scope.
    pub fn root(self, project: &Path, user_dir: Option<&Path>) -> Option<PathBuf> {
        match self {
            Self::User => user_dir.map(|user_dir| user_dir.join(&CATALOG.memory.folder)),
            Self::Project => Some(project.join(".claude").join(&CATALOG.memory.folder)),
            Self::Local => Some(project.join(".claude").join(&CATALOG.memory.local_folder)),
        }
    }
}

/// The name of an agent's memory folder.
pub fn folder_name(id: &str) -> String {
    id.replace(|character: char| !(character.is_ascii_alphanumeric() || character == '_'), "-")
}
