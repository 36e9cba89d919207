use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::host::permissions::{List, PermissionRule};
use crate::host::{CATALOG, Effect, Fault, Hooks, JsonFile, Problem, ToolEntry};
use crate::source::{Sources, Span};
use crate::syntax::Entry;

/// From the highest priority to the lowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layer {
    Managed,
    /// Claude Code's command line.
    Flags,
    Local,
    Project,
    User,
}

impl Layer {
    /// Whether a repository can bring such a file with it. Claude Code trusts those less.
    pub fn is_in_project(self) -> bool {
        matches!(self, Self::Project | Self::Local)
    }
}

pub struct SettingsFile {
    pub path: PathBuf,
    pub layer: Layer,
    /// `None` if it is not a JSON object.
    pub json: Option<JsonFile>,
    pub hooks: Hooks,
    /// The entries of `allow`, `ask` and `deny`.
    pub rules: Vec<Arc<PermissionRule>>,
    pub problems: Vec<Problem>,
    /// None of it applies.
    pub is_void: bool,
}

/// A key of a settings file.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub json: &'a JsonFile,
    pub entry: &'a Entry,
    pub layer: Layer,
}

impl SettingsFile {
    /// `None` if there is no such file.
    pub fn load(sources: &Sources, path: &Path, layer: Layer) -> Option<Self> {
        Some(match JsonFile::read(sources, path)? {
            Ok(json) => Self::of_json(json, layer),
            Err(_) if sources.read(path).is_ok_and(|file| file.text.trim().is_empty()) => Self::empty(path, layer),
            Err(problem) => Self { is_void: problem.is_fatal(), problems: vec![problem], ..Self::empty(path, layer) },
        })
    }

    pub fn of_json(json: JsonFile, layer: Layer) -> Self {
        let mut settings = Self::empty(&json.file.path, layer);
        settings.read(json);
        settings.is_void = settings.problems.iter().chain(&settings.hooks.problems).any(Problem::is_fatal);
        settings
    }

    fn empty(path: &Path, layer: Layer) -> Self {
        let (rules, problems) = (Vec::new(), Vec::new());
        Self { path: path.into(), layer, json: None, hooks: Hooks::default(), rules, problems, is_void: false }
    }

    fn read(&mut self, json: JsonFile) {
        self.hooks = Hooks::of(&json.file, &json.root, Effect::Partial);
        for (key, shape) in &CATALOG.settings {
            if let Some(entry) = json.root.find(key).filter(|entry| !shape.accepts(&entry.node)) {
                let span = json.file.span(entry.key_range.clone());
                self.problems.push(Problem::new(Effect::Fatal, span, Fault::Misshapen { key, shape }));
            }
        }
        if self.layer == Layer::Managed {
            // A policy keeps its valid keys.
            let problems = self.problems.iter_mut().chain(&mut self.hooks.problems);
            problems.filter(|problem| problem.is_fatal()).for_each(|problem| problem.effect = Effect::Partial);
        }
        // `/x` hangs from the project, or from the folder of any other file.
        let folder = self.path.parent();
        let source = if self.layer.is_in_project() { folder.and_then(Path::parent) } else { folder };
        for list in [List::Allow, List::Ask, List::Deny] {
            let items = json.root.find(&format!("permissions.{list}")).map_or(&[][..], |entry| entry.node.items());
            let entries = items
                .iter()
                .filter_map(|item| Some(ToolEntry { text: item.text()?.to_owned(), span: json.span(item) }));
            self.rules.extend(PermissionRule::list(entries, list, source));
        }
        self.json = Some(json);
    }

    /// A key such as `permissions.deny`, if the file applies.
    pub fn get(&self, key: &str) -> Option<Setting<'_>> {
        let json = if self.is_void { None } else { self.json.as_ref() }?;
        Some(Setting { json, entry: json.root.find(key)?, layer: self.layer })
    }
}

impl Setting<'_> {
    pub fn key_span(&self) -> Span {
        self.json.file.span(self.entry.key_range.clone())
    }

    pub fn value_span(&self) -> Span {
        self.json.span(&self.entry.node)
    }
}
