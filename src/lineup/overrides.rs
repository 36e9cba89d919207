use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{LINEUP, LineupRole};
use crate::host::frontmatter::{Frontmatter, Reading};
use crate::host::{Definition, Effect, MemoryScope, Problem, Scope};
use crate::source::wording::{code, suggest_choice};
use crate::source::{File, Sources, Span, Spanned, paths};
use crate::syntax::{Entry, Node, Value, yaml};

const KEYS: [&str; 4] = ["model", "tools", "memory", "plugin_version"];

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
    pub problems: Vec<Problem>,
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
        let mut own = Self {
            path,
            is_for_claude_code,
            role: None,
            model: None,
            tools: None,
            memory: None,
            plugin_version: None,
            problems: Vec::new(),
        };
        match read_document(sources, &own.path) {
            Err(problem) => own.problems.push(problem),
            Ok((role, file, root)) => {
                own.role = Some(role);
                let problems: Vec<_> = root.entries().iter().filter_map(|entry| own.take(&file, entry).err()).collect();
                own.problems = problems;
            }
        }
        own
    }

    fn take(&mut self, file: &Arc<File>, entry: &Entry) -> Result<(), Problem> {
        let span = file.span(entry.value_range());
        let written = entry.node.scalar().unwrap_or_default();
        let bad_choice = |choices: &[String]| {
            let what = format!("{} is not a value for `{}`", code(&written), entry.key);
            Problem::new(Effect::Partial, span.clone(), what).help(suggest_choice(&written, choices))
        };
        match entry.key.as_str() {
            "model" => {
                let model =
                    LINEUP.models.iter().find(|model| **model == written).ok_or_else(|| bad_choice(&LINEUP.models))?;
                self.model = Some(Spanned { value: model, span });
            }
            "memory" => {
                let scopes = MemoryScope::ALL.map(|scope| scope.name().to_owned());
                self.memory = Some(MemoryScope::named(&written).ok_or_else(|| bad_choice(&scopes))?);
            }
            "tools" if entry.node.text().is_some() => {
                let fields = Node { value: Value::Map(vec![entry.clone()]), range: entry.range() };
                let frontmatter = Frontmatter::of(fields, Reading::Parsed);
                self.tools = Some(Definition::from_fields(Arc::clone(file), Scope::User.into(), frontmatter.into()));
            }
            "tools" => {
                let what = format!("`tools` is {}, not a comma-separated string", entry.node.kind());
                return Err(Problem::new(Effect::Partial, span, what).help("write `tools: Read, Grep, Glob`"));
            }
            "plugin_version" => self.plugin_version = Some(Spanned { value: written, span }),
            key => {
                let problem = Problem::new(
                    Effect::Partial,
                    file.span(entry.key_range.clone()),
                    format!("{} is not a key of an override", code(key)),
                );
                return Err(problem.help(suggest_choice(key, &KEYS.map(str::to_owned))));
            }
        }
        Ok(())
    }
}

fn read_document(sources: &Sources, path: &Path) -> Result<(&'static LineupRole, Arc<File>, Node), Problem> {
    let file = sources.read(path).map_err(|error| Problem::new(Effect::Fatal, Span::whole(path), error.to_string()))?;
    let ignored = |what: String| Problem::new(Effect::Fatal, file.span(file.line_range(1)), what);
    let name = paths::stem(path);
    let Some(role) = LINEUP.roles.get(&name) else {
        return Err(ignored(format!("{} is not one of its roles", code(&name)))
            .help(suggest_choice(&name, &LINEUP.role_names())));
    };
    if paths::extension(path) != "yaml" {
        return Err(ignored("its name does not end in `.yaml`".into()).help(format!("rename it to `{name}.yaml`")));
    }
    let root = yaml::parse(&file.text).map_err(|error| Problem::syntax(&file, &error))?.root;
    if !root.is_map() && !root.is_null() {
        return Err(ignored(format!("it is {}, not `key: value` lines", root.kind())));
    }
    Ok((role, file, root))
}
