//! The types of `action.toml`, whose comments say what each key means.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

const JSON: &str = include_str!(concat!(env!("OUT_DIR"), "/action.json"));

pub static ACTION: LazyLock<Action> =
    LazyLock::new(|| serde_json::from_str(JSON).expect("the embedded catalog is tested to parse"));

type Names = Vec<&'static str>;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Action {
    pub action: &'static str,
    pub base_actions: Names,
    pub own_servers: Vec<&'static str>,
    pub mention_mode: &'static str,
    pub mention_rules: &'static str,
    pub git_rules: &'static str,
    pub signing_rules: &'static str,
    pub old_rules: &'static str,
    pub old_git_rules: &'static str,
    pub old_denials: Names,
    pub accumulating_flags: Names,
    pub inert_flags: Names,
    pub running_inputs: Names,
    pub program: &'static str,
    pub package: &'static str,
    pub harness: &'static str,
    pub environment_file: &'static str,
    pub key_inputs: Vec<&'static str>,
    pub role_check: &'static str,
    compiled_ending: &'static str,
    pub token_file: &'static str,
    pub other_commands: Names,
    pub switches: Names,
    pub own_flags: Names,
    printing_flags: Names,
    pub command_inputs: Names,
    pub own_token: &'static str,
    pub own_runner: &'static str,
    pub output_input: &'static str,
    pub starting_marks: Names,
    pub sdk_marks: Names,
    pub sdk_calls: Names,
    pub telling_inputs: Names,
    pub token_scopes: Names,
    pub signing_in_actions: Names,
    pub fork_marks: Names,
    pub posting_calls: Names,
    pub posting_patterns: Names,
    pub pushing_calls: Names,
    pub writers_activities: Names,
    pub stranger_associations: Names,
    pub foreign_values: Names,
    pub public_events: BTreeMap<&'static str, Event>,
    pub removed_inputs: BTreeMap<&'static str, &'static str>,
    pub inputs: Inputs,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, bound = "'de: 'static")]
pub struct Inputs {
    pub shared: Names,
    pub base: Names,
    pub action: Names,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Event {
    pub deed: &'static str,
    pub object: &'static str,
    pub others: Names,
}

impl Action {
    /// Whether a workflow is generated from another file, so that nobody edits it.
    pub fn is_compiled(&self, workflow: &std::path::Path) -> bool {
        crate::source::paths::name(workflow).ends_with(self.compiled_ending)
    }
}

impl Action {
    pub fn is_own_flag(&self, word: &str) -> bool {
        self.own_flags.contains(&word.split('=').next().unwrap_or_default())
    }

    /// Whether this word, after the program's name, shows that it starts a session.
    pub fn starts_session(&self, word: &str) -> bool {
        self.printing_flags.contains(&word) || self.is_own_flag(word)
    }
}
