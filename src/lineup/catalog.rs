//! The types of Lineup's `catalog.toml`.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::{LazyLock, OnceLock};

use serde::Deserialize;

use crate::host::{Definition, Plugin, model_name};
use crate::policy::{Role, RoleTable};
use crate::source::File;

/// Stays TOML, unlike the host's catalog: a role's spans point into this text.
const TEXT: &str = include_str!("catalog.toml");

pub static LINEUP: LazyLock<LineupCatalog> = LazyLock::new(|| {
    let mut catalog: LineupCatalog = toml::from_str(TEXT).expect("the embedded catalog is tested to parse");
    catalog.roles.iter_mut().for_each(|(name, role)| role.name.clone_from(name));
    catalog
});

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct LineupCatalog {
    pub plugin: String,
    pub major_version: u32,
    pub models: Vec<String>,
    pub override_folders: Vec<String>,
    pub codex_folder: String,
    pub team_columns: u16,
    common_tools: Vec<String>,
    tools_since: Vec<LaterTool>,
    pub built_in_tactics: Vec<String>,
    pub stage_types: Vec<String>,
    pub roles: BTreeMap<String, LineupRole>,
}

#[derive(Deserialize)]
struct LaterTool {
    version: [u32; 2],
    tool: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct LineupRole {
    #[serde(skip)]
    pub name: String,
    pub intent: String,
    tools: Vec<String>,
    pub(super) models: Option<[String; 3]>,
    pub(super) usual_model: Option<String>,
    pub sections: Vec<String>,
    policy: toml::Spanned<RoleTable>,
    #[serde(skip)]
    role: OnceLock<Option<Role>>,
}

pub fn is_lineup(plugin: &Plugin) -> bool {
    plugin.name == LINEUP.plugin
}

impl LineupCatalog {
    /// An agent is Lineup's only if it comes from Lineup's plugin.
    pub fn role_of(&self, definition: &Definition) -> Option<&LineupRole> {
        let name = definition.id.strip_prefix(&self.plugin)?.strip_prefix(':')?;
        if !definition.is_from_plugin() {
            return None;
        }
        self.roles.get(name)
    }

    pub fn role_names(&self) -> Vec<String> {
        self.roles.keys().cloned().collect()
    }

    /// Higher for a dearer model.
    pub fn rank(&self, model: &str) -> Option<usize> {
        self.models.iter().position(|known| Some(known.as_str()) == model_name::family(model))
    }
}

impl LineupRole {
    pub fn policy(&self) -> Option<&Role> {
        self.role
            .get_or_init(|| Role::new(&self.policy, &File::new("Lineup", TEXT), "".as_ref(), &Arc::default()).ok())
            .as_ref()
    }

    pub fn needed_tools(&self, plugin_version: Option<[u32; 2]>) -> impl Iterator<Item = &str> {
        let later = LINEUP.tools_since.iter().filter(move |later| plugin_version >= Some(later.version));
        LINEUP.common_tools.iter().chain(&self.tools).chain(later.map(|later| &later.tool)).map(String::as_str)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::CATALOG;

    #[test]
    fn each_role_allows_the_tools_that_it_needs() {
        for role in LINEUP.roles.values() {
            for name in role.needed_tools(Some([2, 3])) {
                let (_, tool) = CATALOG.tool(name).unwrap();
                assert!(
                    role.policy().unwrap().allows(crate::privilege::Privilege::tool(name, tool.can)),
                    "{}: {name}",
                    role.name
                );
            }
        }
    }
}
