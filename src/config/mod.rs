//! `lineup-lint.toml`, and suppression comments.

mod suppression;
mod table;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::Gitignore;
use serde::Deserialize;
use serde::de::IntoDeserializer;
pub use suppression::{Suppression, Suppressions};
use table::{ConfigTable, Levels};
pub use table::{Level, json_schema};
use toml::de::DeTable;

use crate::finding::Rule;
use crate::host::{Document, Environment, Extensions, Loader};
use crate::policy::{Expectation, Role, file_patterns, name_pattern};
use crate::source::{Failure, File, ReadError, Result, Sources, Span, Spanned, paths};
use crate::text::{code, did_you_mean, nearest};

pub const FILE_NAME: &str = crate::host::hooks::guard::POLICY_FILE;

type Rules = &'static [&'static Rule];

#[derive(Default)]
pub struct Config {
    pub file: Option<Arc<File>>,
    /// The file's keys as they are written, for telling what has changed.
    pub written: toml::Table,
    /// Every rule that the file could name.
    pub rules: Rules,
    exclude: Option<Gitignore>,
    pub agent_dirs: Vec<Spanned<PathBuf>>,
    pub extensions: Arc<Extensions>,
    pub require_role: Option<Span>,
    pub require_guard: Option<Span>,
    levels: BTreeMap<String, Level>,
    overrides: Vec<(Gitignore, BTreeMap<String, Level>)>,
    pub roles: Arc<Vec<Role>>,
    pub expectations: Vec<Expectation>,
}

impl Config {
    /// The nearest configuration from `start` up to its repository's root, or else the defaults.
    pub fn find(sources: &Sources, start: &Path, rules: Rules) -> Result<Self> {
        let root = paths::repository_root(start);
        for folder in start.ancestors().take_while(|folder| root.is_none_or(|root| folder.starts_with(root))) {
            if let Some(config) = Self::load(sources, &folder.join(FILE_NAME), rules)? {
                return Ok(config);
            }
        }
        Ok(Self { rules, ..Self::default() })
    }

    /// `None` if there is no such file.
    pub fn load(sources: &Sources, path: &Path, rules: Rules) -> Result<Option<Self>> {
        match sources.read(path) {
            Ok(file) => Self::parse(file, rules).map(Some),
            Err(ReadError::Missing) => Ok(None),
            Err(error) => Err(Failure::new(format!("cannot use {}: {error}", path.display()))),
        }
    }

    fn parse(file: Arc<File>, rules: Rules) -> Result<Self> {
        if file.text.contains('\0') {
            return Err(Failure::new(format!("{} is not UTF-8", file.path.display()))
                .help("it looks like UTF-16: save it as UTF-8"));
        }
        let invalid = |error| explain(&file, &error);
        let document = DeTable::parse(&file.text).map_err(invalid)?;
        let table = ConfigTable::deserialize(document.clone().into_deserializer()).map_err(invalid)?;
        let written = toml::Table::deserialize(document.into_deserializer()).map_err(invalid)?;
        let root = file.path.parent().unwrap_or(Path::new(""));
        let models = table
            .known_models
            .iter()
            .map(|model| name_pattern(model.get_ref()).map_err(|failure| failure.at(file.span(model.span()))));
        let extensions = Arc::new(Extensions { tools: table.known_tools, models: models.collect::<Result<_>>()? });
        let overrides = table
            .overrides
            .iter()
            .map(|table| Ok((file_patterns(root, &file, &table.files)?, levels(&file, &table.rules, rules)?)));
        let folder = |written: &toml::Spanned<String>| Spanned {
            value: paths::absolute(root, written.get_ref()),
            span: file.span(written.span()),
        };
        let requirement =
            |key: Option<toml::Spanned<bool>>| key.filter(|key| *key.get_ref()).map(|key| file.span(key.span()));
        Ok(Self {
            exclude: Some(file_patterns(root, &file, &table.exclude)?).filter(|exclude| !exclude.is_empty()),
            agent_dirs: table.agent_dirs.iter().map(folder).collect(),
            require_role: requirement(table.require_role),
            require_guard: requirement(table.require_guard),
            expectations: table
                .expect
                .iter()
                .map(|table| Expectation::new(table, &file, &extensions))
                .collect::<Result<_>>()?,
            levels: levels(&file, &table.rules, rules)?,
            overrides: overrides.collect::<Result<_>>()?,
            roles: Arc::new(table.role.iter().map(|role| Role::new(role, &file, &extensions)).collect::<Result<_>>()?),
            extensions,
            written,
            file: Some(file),
            rules,
        })
    }

    /// The folder that its patterns are relative to.
    pub fn root(&self) -> Option<&Path> {
        self.file.as_ref()?.path.parent()
    }

    /// A misspelled folder would otherwise pass for a clean one.
    pub fn check_agent_dirs(&self) -> Result<()> {
        match self.agent_dirs.iter().find(|folder| !folder.value.is_dir()) {
            Some(missing) => Err(Failure::new("a folder of `agent-dirs` does not exist")
                .at(missing.span.clone())
                .help("paths are relative to this file")),
            None => Ok(()),
        }
    }

    pub fn excludes(&self, path: &Path, is_folder: bool) -> bool {
        self.exclude.as_ref().is_some_and(|exclude| matches(exclude, path, is_folder))
    }

    /// What the file sets for a rule at a path. A rule beats its group, and a later override an earlier one.
    pub fn level(&self, rule: &Rule, path: &Path) -> Option<Level> {
        let overrides =
            self.overrides.iter().rev().filter(|(files, _)| matches(files, path, false)).map(|(_, levels)| levels);
        overrides.chain([&self.levels]).find_map(|levels| levels.get(rule.id).or(levels.get(rule.group.id())).copied())
    }

    pub fn role_of(&self, document: &Document) -> Option<&Role> {
        self.roles.iter().find(|role| role.applies_to(document))
    }

    /// For an agent that no file here defines.
    pub fn role_of_id(&self, id: &str) -> Option<&Role> {
        self.roles.iter().find(|role| role.applies_to_id(id))
    }

    /// Builds sessions that know this configuration's tools, models and roles.
    pub fn loader<'a>(&self, sources: &'a Sources, environment: &'a Environment) -> Loader<'a> {
        Loader::new(sources, environment, Arc::clone(&self.extensions)).with_roles(self.roles.clone())
    }

    pub fn has_policy(&self) -> bool {
        !self.roles.is_empty() || self.require_role.is_some() || self.require_guard.is_some()
    }
}

fn matches(patterns: &Gitignore, path: &Path, is_folder: bool) -> bool {
    path.starts_with(patterns.path()) && patterns.matched_path_or_any_parents(path, is_folder).is_ignore()
}

/// Fails unless `name` is a rule or a group.
pub fn check_selector(name: &str, rules: Rules) -> Result<()> {
    if Rule::selectors(rules).any(|known| known == name) {
        return Ok(());
    }
    let failure = Failure::new(format!("{} is not a rule or a group", code(name)));
    Err(failure.help(did_you_mean(nearest(name, Rule::selectors(rules)).unwrap_or_default())))
}

fn levels(file: &Arc<File>, table: &Levels, rules: Rules) -> Result<BTreeMap<String, Level>> {
    let checked = table.iter().map(|(name, level)| {
        check_selector(name.get_ref(), rules).map_err(|failure| failure.at(file.span(name.span())))?;
        Ok((name.get_ref().clone(), *level))
    });
    checked.collect()
}

/// serde says "unknown field `a`, expected one of `b`, `c`", from which the nearest name can be picked.
fn explain(file: &Arc<File>, error: &toml::de::Error) -> Failure {
    let message = error.message().trim();
    let mut names = message.split('`').skip(1).step_by(2);
    let failure = match (message.split(' ').take(2).collect::<Vec<_>>().as_slice(), names.next()) {
        (["unknown", kind], Some(written)) => {
            let kind = if *kind == "field" { "key" } else { "value" };
            let failure = Failure::new(format!("the configuration has an unknown {kind}, {}", code(written)));
            failure.help(did_you_mean(nearest(written, names).unwrap_or_default()))
        }
        _ => Failure::new(format!("the configuration is invalid: {message}")),
    };
    failure.at(file.span(error.span().unwrap_or_default()))
}
