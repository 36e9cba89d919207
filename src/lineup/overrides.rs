use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{LINEUP, LineupFault, LineupProblem, LineupRole};

use crate::host::{Definition, Effect, MemoryScope, Problem, Scope};
use crate::source::{File, Sources, Spanned, paths};
use crate::syntax::{Entry, Node, Value, yaml};

const KEYS: [&str; 5] = ["model", "reasoning_effort", "tools", "memory", "plugin_version"];

/// A person's changes to one role.
pub struct Override {
    pub path: PathBuf,
    pub is_for_claude_code: bool,
    /// `None` if Lineup ignores the whole file.
    pub role: Option<&'static LineupRole>,
    pub model: Option<Spanned<&'static str>>,
    /// A definition that holds only the list, so that it is resolved and judged like any agent's.
    pub tools: Option<Definition>,
    pub memory: Option<MemoryScope>,
    pub plugin_version: Option<Spanned<String>>,
    pub problems: Vec<LineupProblem>,
}

impl Override {
    pub(super) fn load_all(sources: &Sources, home: &Path) -> Vec<Self> {
        let mut overrides = Vec::new();
        for (index, folder) in LINEUP.override_folders.iter().enumerate() {
            let files =
                sources.entries(&paths::absolute(home, folder)).unwrap_or_default().into_iter().map(|entry| entry.path);
            let files = files.filter(|path| matches!(paths::extension(path), "yaml" | "yml"));
            overrides.extend(files.map(|path| Self::load(sources, path, index == 0)));
        }
        overrides
    }

    fn load(sources: &Sources, path: PathBuf, is_for_claude_code: bool) -> Self {
        let mut changes = Self {
            path,
            is_for_claude_code,
            role: None,
            model: None,
            tools: None,
            memory: None,
            plugin_version: None,
            problems: Vec::new(),
        };
        match read_document(sources, &changes.path) {
            Err(problem) => changes.problems.push(problem),
            Ok((role, file, root)) => {
                changes.role = Some(role);
                let problems: Vec<_> =
                    root.entries().iter().filter_map(|entry| changes.take(&file, entry).err()).collect();
                changes.problems = problems;
            }
        }
        changes
    }

    fn take(&mut self, file: &Arc<File>, entry: &Entry) -> Result<(), LineupProblem> {
        let span = file.span(entry.value_range());
        let written = entry.node.scalar().unwrap_or_default();
        let problem = |fault: LineupFault| Problem::new(Effect::Partial, span.clone(), fault);
        let bad_choice = |choices: &[String]| {
            problem(LineupFault::NotAChoice {
                key: entry.key.clone(),
                written: written.clone(),
                choices: choices.to_vec(),
            })
        };
        match entry.key.as_str() {
            "model" => {
                let model =
                    LINEUP.models.iter().find(|model| **model == written).ok_or_else(|| bad_choice(&LINEUP.models))?;
                self.model = Some(Spanned { value: model, span });
            }
            "memory" => {
                let scopes = MemoryScope::ALL.map(|scope| scope.name().to_owned());
                self.memory = Some(written.parse().map_err(|_| bad_choice(&scopes))?);
            }
            "tools" if entry.node.text().is_some() => {
                let fields = Node { value: Value::Map(vec![entry.clone()]), range: entry.range() };
                self.tools = Some(Definition::from_fields(file, Scope::User, fields));
            }
            "tools" => return Err(problem(LineupFault::ToolsNotText(entry.node.kind()))),
            // Its values are the host's.
            "reasoning_effort" => {}
            "plugin_version" => self.plugin_version = Some(Spanned { value: written, span }),
            key => {
                let fault =
                    LineupFault::UnknownOverrideKey { key: key.to_owned(), keys: KEYS.map(str::to_owned).to_vec() };
                return Err(Problem::new(Effect::Partial, file.span(entry.key_range.clone()), fault));
            }
        }
        Ok(())
    }
}

fn read_document(sources: &Sources, path: &Path) -> Result<(&'static LineupRole, Arc<File>, Node), LineupProblem> {
    let file = sources.read(path).map_err(|error| Problem::unreadable(path, error))?;
    let ignored = |fault: LineupFault| Problem::new(Effect::Fatal, file.span(file.line_range(1)), fault);
    let name = paths::stem(path);
    let Some(role) = LINEUP.roles.get(&name) else {
        return Err(ignored(LineupFault::UnknownRole { name }));
    };
    if paths::extension(path) != "yaml" {
        return Err(ignored(LineupFault::WrongExtension { name }));
    }
    let root = yaml::parse(&file.text).map_err(|error| Problem::syntax(&file, error))?.root;
    if !root.is_map() && !root.is_null() {
        return Err(ignored(LineupFault::OverrideNotAMapping(root.kind())));
    }
    Ok((role, file, root))
}
