//! The configuration as it is written. The doc comments here become the JSON Schema's descriptions.

use std::collections::BTreeMap;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use toml::Spanned;

use crate::finding::{Rule, Severity};
use crate::host::Capability;
use crate::policy::{ExpectationTable, RoleTable};

pub(super) type Levels = BTreeMap<Spanned<String>, RuleLevel>;

/// The configuration of lineup-lint. Paths are relative to this file.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
#[schemars(title = "lineup-lint.toml")]
pub(super) struct ConfigTable {
    /// Files whose policy this one adds to and may tighten. The paths inside them are relative to this file.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub extends: Vec<Spanned<String>>,
    /// Files that get no findings, in gitignore syntax.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub exclude: Vec<Spanned<String>>,
    /// Further folders whose Markdown files are judged as project agents.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub agent_dirs: Vec<Spanned<String>>,
    /// Tools that the catalog lacks, each with its capability.
    #[serde(default)]
    pub known_tools: BTreeMap<String, Capability>,
    /// Models that the catalog lacks, with `*` and `?` as wildcards.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub known_models: Vec<Spanned<String>>,
    /// Whether every agent must match a role.
    #[schemars(with = "Option<bool>")]
    pub require_role: Option<Spanned<bool>>,
    /// Whether each project's settings must install the guard.
    #[schemars(with = "Option<bool>")]
    pub require_guard: Option<Spanned<bool>>,
    /// The level of a rule or of a group. A rule's beats its group's.
    #[serde(default)]
    #[schemars(schema_with = "levels_schema", !default)]
    pub rules: Levels,
    /// Levels for some files. They beat `rules`, and a later one beats an earlier one.
    #[serde(default)]
    pub overrides: Vec<OverrideTable>,
    /// Least privilege, judged on what agents really hold.
    #[serde(default)]
    #[schemars(with = "Vec<RoleTable>")]
    pub role: Vec<Spanned<RoleTable>>,
    /// Calls that must be denied, ask first or run unprompted.
    #[serde(default)]
    pub expect: Vec<ExpectationTable>,
    /// Findings and risks that the team accepts, each with its reason.
    #[serde(default)]
    pub exception: Vec<super::exception::ExceptionTable>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Override")]
pub(super) struct OverrideTable {
    /// In gitignore syntax.
    #[schemars(with = "Vec<String>")]
    pub files: Vec<Spanned<String>>,
    /// The level of a rule or of a group in those files.
    #[schemars(schema_with = "levels_schema")]
    pub rules: Levels,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum RuleLevel {
    Off,
    Note,
    Warning,
    Error,
}

impl RuleLevel {
    pub fn severity(self) -> Option<Severity> {
        match self {
            Self::Off => None,
            Self::Note => Some(Severity::Note),
            Self::Warning => Some(Severity::Warning),
            Self::Error => Some(Severity::Error),
        }
    }
}

pub fn json_schema(rules: &[&Rule]) -> Schema {
    let mut schema = schemars::schema_for!(ConfigTable);
    for levels in ["/properties/rules", "/$defs/Override/properties/rules"] {
        if let Some(names) = schema.pointer_mut(&format!("{levels}/propertyNames/enum")) {
            *names = Rule::selectors(rules).collect();
        }
    }
    schema
}

fn levels_schema(generator: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "type": "object",
        "propertyNames": { "enum": [] },
        "additionalProperties": generator.subschema_for::<RuleLevel>(),
    })
}
