//! The types of `catalog.toml`.

mod action;
mod fields;
pub mod layout;
mod permissions;
mod settings;
mod shape;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use foldhash::HashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use action::ACTION;
pub use fields::Fields;
pub use permissions::{FileAction, PERMISSIONS, ReadOnlyForm, Transparency};
pub use settings::{SETTING_KEYS, SettingEffect};
pub use shape::Shape;

use crate::text::folded;

const JSON: &str = include_str!(concat!(env!("OUT_DIR"), "/catalog.json"));

pub static CATALOG: LazyLock<Catalog> =
    LazyLock::new(|| serde_json::from_str(JSON).expect("the embedded catalog is tested to parse"));

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Catalog {
    pub checked_on: String,
    pub loading: Loading,
    pub variables: Variables,
    pub tools: BTreeMap<String, Tool>,
    pub renamed_tools: BTreeMap<String, String>,
    foreign_tools: BTreeMap<String, Vec<String>>,
    pub tool_words: ToolWords,
    pub models: Models,
    pub memory: Memory,
    pub permission_modes: PermissionModes,
    pub agent_fields: Fields,
    pub skill_fields: Fields,
    pub skills: Skills,
    pub built_ins: BTreeMap<String, BuiltIn>,
    pub transcripts: Transcripts,
    pub hooks: Hooks,
    pub plugin_sources: BTreeMap<String, Vec<String>>,
    pub mcp_transports: BTreeMap<String, String>,
    pub mcp_options: BTreeMap<String, Shape>,

    pub manifest: BTreeMap<String, Shape>,
    pub teams: Teams,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Loading {
    pub file_bytes: u64,
    pub name_characters: usize,
    pub name_forbidden: Vec<char>,
    pub skipped_folders: Vec<String>,
    pub description_tokens: usize,
    pub default_description: Vec<String>,
    pub managed_folders: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Variables {
    pub config_dir: String,
    pub process: String,
    pub scrub: String,
    pub main_model: String,
    pub effort: String,
    pub subagent_model: String,
    pub force_subagent_model: String,
    pub disable_memory: String,
    pub teams: String,
    pub base_url: String,
    pub providers: Vec<String>,
    pub model_names: Vec<String>,
    pub projects_cannot_set: Vec<String>,
    truthy: Vec<String>,
    falsy: Vec<String>,
}

/// What a tool lets an agent do.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Deserialize,
    Serialize,
    JsonSchema,
    strum::Display,
    strum::IntoStaticStr,
    strum::EnumString,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum Capability {
    Read,
    Write,
    Shell,
    Web,
    Spawn,
    Mcp,
    #[default]
    None,
}

/// To whom Claude Code gives a tool.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Offered {
    #[default]
    Always,
    /// Depending on the plan, model or platform.
    Sometimes,
    MainAgent,
    Retired,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct Tool {
    pub can: Capability,
    pub offered: Offered,
    pub foreground_only: bool,
    /// It needs approval, although it has no capability of its own.
    pub asks: bool,

    pub needs: Option<String>,
    pub successor: Option<String>,
    pub kept_in_mode: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToolWords {
    pub everything: Vec<String>,
    pub nothing: Vec<String>,
    pub programs: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Models {
    pub aliases: BTreeMap<String, String>,
    pub active: Vec<String>,
    pub provider_marks: Vec<String>,
    pub retired: Vec<RetiredModels>,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct RetiredModels {
    pub ids: Vec<String>,
    pub prefixes: Vec<String>,
    pub when: String,
    pub moved_to: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Memory {
    pub tools: Vec<String>,
    pub index: String,
    pub index_lines: usize,
    pub index_bytes: usize,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PermissionModes {
    pub order: Vec<String>,
    synonyms: BTreeMap<String, String>,
    pub bypass: String,
    pub auto: String,
    /// In a session, these override an agent's own mode.
    pub overriding: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Skills {
    pub default_agent: String,
    pub fork_agent: String,
    pub bundled: Vec<String>,
    pub folder_variable: String,
    pub other_variables: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BuiltIn {
    pub description: String,
    pub frontmatter: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Hooks {
    pub events: BTreeMap<String, HookEvent>,
    pub guards: Vec<String>,
    pub match_tools: Vec<String>,
    pub at_start: Vec<String>,
    pub match_agents: Vec<String>,
    pub handlers: BTreeMap<String, Vec<String>>,
    pub project_variable: String,
    pub plugin_variable: String,
    pub unset_variables: Vec<String>,
    pub unmatched: Vec<String>,
    pub give_reasons: Vec<String>,
    pub hold_back_stop: Vec<String>,
    pub hide_output: Vec<String>,
    pub misread_keys: Vec<MisreadKey>,
    pub block_without_script: Vec<String>,
    options: BTreeMap<String, BTreeMap<String, Shape>>,
}

#[derive(Deserialize)]
pub struct MisreadKey {
    pub events: Vec<String>,
    pub written: Vec<String>,
    pub meant: String,
}

impl Hooks {
    /// The keys that a handler of this type may have, each with its shape.
    pub fn options_of(&self, kind: &str) -> impl Iterator<Item = (&String, &Shape)> {
        ["every", kind].map(|kind| self.options.get(kind)).into_iter().flatten().flatten()
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HookEvent {
    pub refuses: Vec<String>,
    pub matches: Vec<String>,
    pub prints: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Teams {
    pub modes: Vec<String>,
    pub events: Vec<String>,
    pub events_without_teams: Vec<String>,
    pub added_tools: Vec<String>,
    pub removed_settings: BTreeMap<String, String>,
    pub team_create_removed: String,
    pub lead_type: String,
    pub advised_size: usize,
    pub task_statuses: Vec<String>,
    pub terminals: Vec<Terminal>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct Terminal {
    pub name: String,
    pub variable: String,
    pub value: Option<String>,
    pub panes: Option<String>,
    pub no_panes: bool,
}

impl Catalog {
    /// The tool of this name or old name, with its present name.
    pub fn tool(&self, name: &str) -> Option<(&str, &Tool)> {
        static BY_NAME: LazyLock<HashMap<&str, (&str, &Tool)>> = LazyLock::new(|| {
            let renamed =
                CATALOG.renamed_tools.iter().filter_map(|(old, new)| Some((old, CATALOG.tools.get_key_value(new)?)));
            let current = CATALOG.tools.iter().map(|(name, tool)| (name, (name, tool)));
            renamed.chain(current).map(|(key, (name, tool))| (key.as_str(), (name.as_str(), tool))).collect()
        });
        BY_NAME.get(name).copied()
    }

    pub fn usable_tools(&self) -> impl Iterator<Item = &str> {
        let usable = self.tools.iter().filter(|(_, tool)| matches!(tool.offered, Offered::Always | Offered::Sometimes));
        usable.map(|(name, _)| name.as_str())
    }

    /// The tool that another product's `name` stands for.
    pub fn foreign_tool(&self, name: &str) -> Option<&str> {
        let last = folded(name.rsplit('/').next().unwrap_or(name));
        let mut tools = self.foreign_tools.iter();
        tools.find(|(_, names)| names.contains(&last)).map(|(tool, _)| tool.as_str())
    }
}

impl Variables {
    /// Whether a variable's value turns a switch on or off, if it does either.
    pub fn switch(&self, value: &str) -> Option<bool> {
        let value = value.trim().to_ascii_lowercase();
        if self.truthy.contains(&value) { Some(true) } else { self.falsy.contains(&value).then_some(false) }
    }
}

impl PermissionModes {
    pub fn canonical(&self, mode: &str) -> Option<&str> {
        self.synonyms.get(mode).or_else(|| self.order.iter().find(|known| *known == mode)).map(String::as_str)
    }

    /// Higher for a mode that asks less.
    pub fn rank(&self, mode: &str) -> Option<usize> {
        self.order.iter().position(|known| known == mode)
    }
}

impl Capability {
    pub const ALL: [Self; 6] = [Self::Read, Self::Write, Self::Shell, Self::Web, Self::Spawn, Self::Mcp];

    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// Names that a project's configuration adds to the catalog.
#[derive(Clone, Default)]
pub struct Extensions {
    pub tools: BTreeMap<String, Capability>,
    pub models: Vec<glob::Pattern>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Transcripts {
    pub refusals: Vec<String>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_tool_that_the_catalog_mentions_is_in_it() {
        let links = CATALOG.tools.values().flat_map(|tool| tool.needs.iter().chain(&tool.successor));
        let lists = CATALOG.memory.tools.iter().chain(&CATALOG.teams.added_tools).chain(CATALOG.foreign_tools.keys());
        for name in links.chain(lists) {
            assert!(CATALOG.usable_tools().any(|tool| tool == name), "{name}");
        }
    }
}
