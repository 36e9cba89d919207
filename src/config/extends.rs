//! `extends`: one policy for many repositories.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Config;
use crate::source::{Failure, File, Result, Sources, paths};
use crate::text::code;

/// Files that one configuration may take in, however they are nested.
const MOST_FILES: usize = 32;

/// Reads a configuration with those that it extends.
pub(super) struct ConfigReader<'a> {
    pub sources: &'a Sources,
    /// What the paths in every one of the files hang from.
    pub root: &'a Path,

    /// The files that are being read, from the outermost.
    pub open: Vec<PathBuf>,
    pub done: Vec<PathBuf>,
}

impl ConfigReader<'_> {
    /// The files that this one extends, the most basic first, and then itself.
    pub fn tables(&mut self, file: Arc<File>) -> Result<Vec<(Arc<File>, super::Parsed)>> {
        let parsed = Config::parse(&file)?;
        self.open.push(self.sources.canonical(&file.path));
        let mut all = Vec::new();
        for written in &parsed.0.extends {
            let name = written.get_ref();
            let unusable =
                |why: &str| Failure::new(format!("cannot extend {}: {why}", code(name))).at(file.span(written.span()));
            let path = paths::absolute(file.path.parent().unwrap_or(self.root), name);
            let real = self.sources.canonical(&path);
            if name.contains("://") {
                return Err(
                    unusable("it is a URL").help("lineup-lint works offline: check the file out, and name its path")
                );
            } else if self.open.contains(&real) {
                return Err(unusable("that file extends this one"));
            } else if self.done.len() + self.open.len() >= MOST_FILES {
                return Err(unusable(&format!("a configuration may take in {MOST_FILES} files")));
            } else if !self.done.contains(&real) {
                all.extend(self.tables(self.sources.read(&path).map_err(|error| unusable(&error.to_string()))?)?);
            }
        }
        self.done.extend(self.open.pop());
        all.push((file, parsed));
        Ok(all)
    }
}

/// Adds one file's keys to those of the files before it, for telling what has changed.
pub(super) fn merge(all: &mut toml::Table, own: toml::Table) {
    for (key, value) in own.into_iter().filter(|(key, _)| key != "extends") {
        match (all.get_mut(&key), value) {
            (Some(toml::Value::Array(items)), toml::Value::Array(more)) => items.extend(more),
            (Some(toml::Value::Table(entries)), toml::Value::Table(more)) => {
                for (name, value) in more {
                    let name = if entries.contains_key(&name) { format!("{name} (again)") } else { name };
                    entries.insert(name, value);
                }
            }
            (Some(toml::Value::Boolean(true)), _) => {}
            (_, value) => _ = all.insert(key, value),
        }
    }
}
