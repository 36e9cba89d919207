//! The types of `settings.toml`, whose comments say what each key means.

use super::Shape;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::syntax::Node;

const JSON: &str = include_str!(concat!(env!("OUT_DIR"), "/settings.json"));

pub static SETTING_KEYS: LazyLock<SettingKeys> =
    LazyLock::new(|| serde_json::from_str(JSON).expect("the embedded catalog is tested to parse"));

type Keys = Vec<&'static str>;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct SettingKeys {
    modelled: Keys,
    runs: Keys,
    grants: Keys,
    limits: Keys,
    limits_when_false: Keys,
    redirects: Keys,
    pub containers: Keys,
    inert: Keys,
    pub plugin_keys: Keys,
    pub conflicting_plugin_keys: Keys,
    pub opaque_agent_fields: Keys,
    pub overrides_when_false: Keys,
    weighty: Keys,
    weighty_variables: Keys,
    pub only_managed: Keys,
    pub only_user_or_managed: Keys,
    pub not_shared: Keys,
    pub only_global_config: Keys,
    pub running_plugin_keys: Keys,
    pub running_plugin_files: Keys,
    pub running_project_files: Keys,
    pub plugin_programs: Keys,
    pub project_programs: Keys,
    pub plugin_marks: Keys,
    pub hooks_file_keys: Keys,
    pub running_fields: Keys,
    pub policy_plugin: &'static str,
    running_variables: Keys,
    inert_git_sections: Keys,
    pub routing_variables: Keys,
    pub own_api_hosts: Keys,
    pub prompt_guards: Keys,
    pub sometimes_asking: Keys,
    pub misplaced: BTreeMap<&'static str, &'static str>,
    pub choices: BTreeMap<&'static str, Shape>,
    pub misplaced_files: BTreeMap<&'static str, &'static str>,
    pub auto_mode_defaults: String,
    pub auto_mode_limits: Keys,
    pub auto_mode_lists: Keys,
    pub strict: Vec<Shaped>,
    pub lenient: Vec<Shaped>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, bound = "'de: 'static")]
pub struct Shaped {
    pub shape: Shape,
    pub keys: Keys,
}

/// How a setting bears on privilege.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SettingEffect {
    /// Not at all, or in a way that is modelled elsewhere.
    None,
    Runs,
    Grants,
    Limits,
    LimitsWhenFalse,
    Redirects,
    Unknown,
}

impl SettingKeys {
    /// Every key that is listed, and those that hold them. Some come more than once.
    pub fn known(&self) -> impl Iterator<Item = &'static str> {
        let lists = [
            &self.modelled,
            &self.inert,
            &self.runs,
            &self.grants,
            &self.limits,
            &self.limits_when_false,
            &self.redirects,
            &self.containers,
            &self.auto_mode_limits,
            &self.auto_mode_lists,
        ];
        let shaped = self.strict.iter().chain(&self.lenient).map(|shaped| &shaped.keys);
        lists.into_iter().chain(shaped).flatten().copied().filter(|key| key.split('.').next() != Some("workflow"))
    }

    pub fn shape(&self, key: &str) -> Option<&Shape> {
        self.strict
            .iter()
            .chain(&self.lenient)
            .find(|shaped| shaped.keys.contains(&key))
            .map(|shaped| shaped.shape.usual())
    }

    /// The keys that name a command which Claude Code runs by itself.
    pub fn running(&self) -> &[&'static str] {
        &self.runs
    }

    /// Whether a variable of `env` names code that is run. `env` is the mapping that holds it.
    pub fn is_running_variable(&self, name: &str, env: &Node) -> bool {
        let git_key = name
            .strip_prefix("GIT_CONFIG_VALUE_")
            .and_then(|number| env.get(&format!("GIT_CONFIG_KEY_{number}"))?.text());
        let is_inert =
            git_key.is_some_and(|key| self.inert_git_sections.iter().any(|section| key.starts_with(section)));
        !is_inert
            && self
                .running_variables
                .iter()
                .any(|known| name == *known || (known.ends_with('_') && name.starts_with(known)))
    }

    /// Whether a change to a key that grants or redirects deserves a reviewer's attention by itself.
    pub fn is_weighty(&self, key: &str) -> bool {
        match key.strip_prefix("env.") {
            Some(name) => self.weighty_variables.iter().any(|part| name.to_uppercase().contains(part)),
            None => self
                .weighty
                .iter()
                .any(|known| key.strip_prefix(known).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))),
        }
    }

    /// For a key such as `sandbox.enabled`.
    pub fn effect(&self, key: &str) -> SettingEffect {
        let lists = [
            (&self.modelled, SettingEffect::None),
            (&self.inert, SettingEffect::None),
            (&self.runs, SettingEffect::Runs),
            (&self.grants, SettingEffect::Grants),
            (&self.limits, SettingEffect::Limits),
            (&self.limits_when_false, SettingEffect::LimitsWhenFalse),
            (&self.redirects, SettingEffect::Redirects),
        ];
        if self.misplaced.contains_key(key) {
            return SettingEffect::None;
        }
        let mut keys = std::iter::successors(Some(key), |key| Some(key.rsplit_once('.')?.0));
        let listed = keys.find_map(|key| lists.iter().find(|(list, _)| list.contains(&key)));
        listed.map_or(SettingEffect::Unknown, |(_, effect)| *effect)
    }
}
