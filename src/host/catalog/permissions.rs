//! The types of `permissions.toml`, whose comments say what each key means.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

const JSON: &str = include_str!(concat!(env!("OUT_DIR"), "/permissions.json"));

pub static PERMISSIONS: LazyLock<Permissions> =
    LazyLock::new(|| serde_json::from_str(JSON).expect("the embedded catalog is tested to parse"));

/// Borrowed from the embedded text, so that start-up copies nothing.
type Names = Vec<&'static str>;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields, bound = "'de: 'static")]
pub struct Permissions {
    pub protected_folders: Names,
    pub protected_files: Names,
    pub rules_without_tool: Names,
    pub rule_forms: Vec<(&'static str, &'static str)>,
    pub approved_sites: Names,
    pub printers: Names,
    pub writers: Names,
    pub putters: Names,
    pub credentials: Names,
    pub secrets_by_service: BTreeMap<&'static str, &'static str>,
    pub own_limits: Names,
    pub self_running: Names,
    pub telling_calls: Names,
    pub safe_variables: Names,
    pub known_variables: Names,
    pub never_by_pattern: Names,
    pub excluded_through: Names,
    pub edit_commands: Names,
    pub read_only: Names,
    pub read_only_under_xargs: Names,
    pub read_only_forms: BTreeMap<&'static str, ReadOnlyForm>,
    pub wrappers: BTreeMap<&'static str, Wrapper>,
    pub file_commands: BTreeMap<&'static str, FileCommand>,
    pub parameters: BTreeMap<&'static str, Names>,
    pub subjects: BTreeMap<&'static str, &'static str>,
    pub respellings: Vec<[&'static str; 2]>,
    pub mode_trial: ModeTrial,
    pub past_read_rules: Names,
    pub auto: Auto,
    pub guard: GuardFacts,
    pub sandbox: SandboxFacts,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields, bound = "'de: 'static")]
pub struct Auto {
    pub runners: Names,
    pub classified_edits: Names,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct SandboxFacts {
    pub parameter: &'static str,
    pub hidden_in_home: Names,
    pub protected: Names,
    pub shown_in_home: Names,
    pub leaking_sockets: Names,
    pub not_in_projects: Names,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields, bound = "'de: 'static")]
pub struct GuardFacts {
    pub git_options: Names,
    pub project_roots: Names,
    pub public_variables: Names,
    pub scratch_words: Names,
    pub printing_names: Names,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModeTrial {
    pub allow: &'static str,
    pub ask: &'static str,
    pub calls: Names,
}

/// The arguments with which a command is read-only.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields, bound = "'de: 'static")]
pub struct ReadOnlyForm {
    pub never: Names,
    pub only: Option<Names>,
    pub lists: Names,
    pub needs_flag: bool,
    pub operands: Option<usize>,
}

/// A command that runs another, such as `timeout`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields, bound = "'de: 'static")]
pub struct Wrapper {
    pub allows: Transparency,
    pub valued: Names,
    pub operands: usize,
    /// It adds arguments of its own to the command.
    pub appends: bool,
    /// Path rules see past it, although allow rules do not.
    pub sees_paths: bool,
}

/// When an allow rule for the inner command covers a wrapper.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Transparency {
    #[default]
    Never,
    /// If it has no flag.
    Bare,
    Always,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields, bound = "'de: 'static")]
pub struct FileCommand {
    pub does: FileAction,
    pub skip: usize,
    pub instead: Names,
    pub path_flags: Names,
    pub valued: Names,
    /// With one of these flags, no pattern approves it.
    pub unapproved: Names,
    /// Nor with one of these in its program.
    pub runs_code_with: Names,
    pub stops_at_flag: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FileAction {
    #[default]
    Read,
    Write,
    Remove,
    /// Reads and writes each operand.
    Edit,
    Copy,
    Move,
}
