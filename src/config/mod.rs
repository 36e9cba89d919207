//! `lineup-lint.toml`, and suppression comments.

mod exception;
mod extends;
mod suppression;
mod table;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use exception::Exception;
use ignore::gitignore::Gitignore;
use serde::Deserialize;
use serde::de::IntoDeserializer;
use sha2::{Digest, Sha256};
pub use suppression::{Suppression, Suppressions};
use table::{ConfigTable, Levels};
pub use table::{RuleLevel, json_schema};
use toml::de::DeTable;

use crate::finding::Rule;
use crate::finding::{Group, Severity};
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
    /// The project in which its expectations are judged.
    root: Option<PathBuf>,
    texts: Sha256,
    exclude: Vec<Gitignore>,
    pub agent_dirs: Vec<Spanned<PathBuf>>,
    pub extensions: Arc<Extensions>,
    pub require_role: Option<Span>,
    pub require_guard: Option<Span>,
    /// For each file, the most basic first.
    levels: Vec<FileLevels>,
    /// Those of the files that it extends come first.
    pub roles: Arc<Vec<Role>>,
    pub expectations: Vec<Expectation>,
    pub exceptions: Vec<Exception>,
}

struct FileLevels {
    path: PathBuf,
    general: BTreeMap<String, RuleLevel>,
    overrides: Vec<(Gitignore, BTreeMap<String, RuleLevel>)>,
}

/// A file by its meaning, and as it is written.
type Parsed = (ConfigTable, toml::Table);

impl Config {
    /// The nearest configuration from `start` up to its repository's root, or else the defaults.
    pub fn find(sources: &Sources, start: &Path, rules: Rules) -> Result<Self> {
        let root = paths::repository_root(start);
        for folder in start.ancestors().take_while(|folder| root.is_none_or(|root| folder.starts_with(root))) {
            if let Some(config) = Self::load(sources, &folder.join(FILE_NAME), start, rules)? {
                return Ok(config);
            }
        }
        Ok(Self { rules, ..Self::default() })
    }

    /// `None` if there is no such file. One that is outside the repository around `start` judges that repository.
    pub fn load(sources: &Sources, path: &Path, start: &Path, rules: Rules) -> Result<Option<Self>> {
        let file = match sources.read(path) {
            Ok(file) => file,
            Err(ReadError::Missing) if sources.revision().is_none() && path.is_symlink() => {
                let failure = Failure::new(format!("{} is a link to a file that does not exist", path.display()));
                return Err(
                    failure.help("restore the file that it links to, for example by checking out its submodule")
                );
            }
            Err(ReadError::Missing) => return Ok(None),
            Err(error) => return Err(Failure::new(format!("cannot use {}: {error}", path.display()))),
        };
        let folder = path.parent().unwrap_or(Path::new(""));
        let project =
            paths::repository_root(start).filter(|repository| !folder.starts_with(repository)).unwrap_or(folder);
        // From above the repository, its patterns can name the way down.
        let root = if project.starts_with(folder) { folder } else { project };
        let tables =
            extends::ConfigReader { sources, root, open: Vec::new(), done: Vec::new() }.tables(Arc::clone(&file))?;
        let config = Self { file: Some(file), root: Some(project.to_owned()), rules, ..Self::default() };
        config.with_tables(tables, root).map(Some)
    }

    fn parse(file: &Arc<File>) -> Result<Parsed> {
        if file.text.contains('\0') {
            return Err(Failure::new(format!("{} is not UTF-8", file.path.display()))
                .help("it looks like UTF-16: save it as UTF-8"));
        }
        let invalid = |error| explain(file, &error);
        let document = DeTable::parse(&file.text).map_err(invalid)?;
        let table = ConfigTable::deserialize(document.clone().into_deserializer()).map_err(invalid)?;
        Ok((table, toml::Table::deserialize(document.into_deserializer()).map_err(invalid)?))
    }

    fn with_tables(mut self, tables: Vec<(Arc<File>, Parsed)>, root: &Path) -> Result<Self> {
        let (mut extensions, mut roles) = (Extensions::default(), Vec::new());
        for (file, (table, _)) in tables.iter().rev() {
            extensions.tools.extend(table.known_tools.clone());
            for model in &table.known_models {
                extensions
                    .models
                    .push(name_pattern(model.get_ref()).map_err(|failure| failure.at(file.span(model.span())))?);
            }
        }
        self.extensions = Arc::new(extensions);
        for (file, (table, written)) in tables {
            let requirement =
                |key: Option<toml::Spanned<bool>>| key.filter(|key| *key.get_ref()).map(|key| file.span(key.span()));
            self.texts.update(&file.text);
            self.require_role = self.require_role.or(requirement(table.require_role));
            self.require_guard = self.require_guard.or(requirement(table.require_guard));
            self.exclude
                .extend(Some(file_patterns(root, &file, &table.exclude)?).filter(|exclude| !exclude.is_empty()));
            for folder in &table.agent_dirs {
                self.agent_dirs
                    .push(Spanned { value: paths::absolute(root, folder.get_ref()), span: file.span(folder.span()) });
            }
            for expectation in &table.expect {
                self.expectations.push(Expectation::new(expectation, &file, &self.extensions)?);
            }
            for exception in &table.exception {
                self.add_exception(exception, &file, root)?;
            }
            for role in &table.role {
                roles.push(Role::new(role, &file, root, &self.extensions)?);
            }
            let overrides = table
                .overrides
                .iter()
                .map(|table| Ok((file_patterns(root, &file, &table.files)?, levels(&file, &table.rules, self.rules)?)));
            self.levels.push(FileLevels {
                path: file.path.clone(),
                general: levels(&file, &table.rules, self.rules)?,
                overrides: overrides.collect::<Result<_>>()?,
            });
            extends::merge(&mut self.written, written);
        }
        Ok(Self { roles: Arc::new(roles), ..self })
    }

    /// Its own file, and those that it extends.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.levels.iter().map(|file| &file.path)
    }

    /// The project that it is the policy of.
    pub fn root(&self) -> Option<&Path> {
        self.root.as_deref()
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
        self.exclude.iter().any(|exclude| matches(exclude, path, is_folder))
    }

    /// What is set for a rule at a path. A rule beats its group, and a later override an earlier one. No file lowers what
    /// one that it extends has set, nor the rules that enforce that one's policy.
    pub fn level(&self, rule: &Rule, path: &Path) -> Option<RuleLevel> {
        let of_file = |file: &FileLevels| {
            let overrides =
                file.overrides.iter().rev().filter(|(files, _)| matches(files, path, false)).map(|(_, levels)| levels);
            overrides
                .chain([&file.general])
                .find_map(|levels| levels.get(rule.id).or(levels.get(rule.group.id())).copied())
        };
        let (own, bases) = self.levels.split_last()?;
        let enforces_base = !bases.is_empty() && rule.group == Group::Policy && rule.severity == Severity::Error;
        match bases.iter().filter_map(of_file).max() {
            None if enforces_base => of_file(own).filter(|level| *level == RuleLevel::Error),
            floor => floor.max(of_file(own)),
        }
    }

    pub fn is_off_everywhere(&self, rule: &Rule) -> bool {
        self.level(rule, Path::new("")) == Some(RuleLevel::Off) && self.highest_level(rule) == Some(RuleLevel::Off)
    }

    /// The highest level that any file or override gives a rule.
    pub fn highest_level(&self, rule: &Rule) -> Option<RuleLevel> {
        let general =
            self.levels.iter().filter_map(|file| file.general.get(rule.id).or(file.general.get(rule.group.id())));
        let overrides = self.levels.iter().flat_map(|file| &file.overrides).flat_map(|(_, levels)| levels);
        general.chain(overrides.filter(|(name, _)| rule.answers_to(name)).map(|(_, level)| level)).max().copied()
    }

    /// A hash of its own text and of each file that it extends, as evidence of the policy that a report was made under.
    pub fn digest(&self) -> Option<String> {
        self.file.as_ref().map(|_| self.texts.clone().finalize().iter().map(|byte| format!("{byte:02x}")).collect())
    }

    /// The role that the guard enforces.
    pub fn role_of(&self, document: &Document) -> Option<&Role> {
        self.roles_of(document).next()
    }

    /// The first role of each file that matches. All of them bind.
    pub fn roles_of(&self, document: &Document) -> impl Iterator<Item = &Role> {
        let by_file = self.roles.chunk_by(|a, b| Arc::ptr_eq(&a.span.file, &b.span.file));
        by_file.filter_map(|roles| roles.iter().find(|role| role.applies_to(document))).collect::<Vec<_>>().into_iter()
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

fn levels(file: &Arc<File>, table: &Levels, rules: Rules) -> Result<BTreeMap<String, RuleLevel>> {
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
