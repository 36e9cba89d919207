use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::host::layout;

/// In order of how far what an agent learns can travel.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, strum::IntoStaticStr, strum::EnumString,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum MemoryScope {
    Local,
    Project,
    User,
}

impl MemoryScope {
    pub const ALL: [Self; 3] = [Self::User, Self::Project, Self::Local];

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The folder that holds each agent's memory of this scope.
    pub fn root(self, project: &Path, user_dir: Option<&Path>) -> Option<PathBuf> {
        match self {
            Self::User => user_dir.map(|user_dir| user_dir.join(layout::MEMORY)),
            Self::Project => Some(layout::config_folder(project).join(layout::MEMORY)),
            Self::Local => Some(layout::config_folder(project).join(layout::LOCAL_MEMORY)),
        }
    }
}

/// The name of an agent's memory folder.
pub fn folder_name(id: &str) -> String {
    id.replace(|character: char| !(character.is_ascii_alphanumeric() || character == '_'), "-")
}
