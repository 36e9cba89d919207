//! From fields to an agent's definition, before settings have a say.

use std::path::Path;
use std::sync::Arc;

use serde::Serialize;

use super::frontmatter::{Frontmatter, Reading};
use super::mcp::AgentServer;
use super::tool_list::{self, ToolEntry};
use super::{CATALOG, Effect, Hooks, MemoryScope, Problem, ToolList};
use crate::source::{File, Span, Spanned, paths};
use crate::syntax::{Entry, Node, Value};

/// From the highest priority to the lowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scope {
    Managed,
    Flag,
    Project,
    User,
    Plugin,
    BuiltIn,
}

/// Where a definition comes from, which decides how it is read.
#[derive(Clone, PartialEq)]
pub struct Origin {
    pub scope: Scope,
    /// For a plugin's agent, the plugin's name and then each folder under `agents/`.
    pub namespace: Vec<String>,
}

pub struct Definition {
    pub file: Arc<File>,
    pub origin: Origin,
    pub frontmatter: Arc<Frontmatter>,
    pub id: String,
    /// Where to point for the agent as a whole.
    pub anchor: Span,
    pub description: String,
    /// Empty if Claude Code loads it.
    pub skips: Vec<Skip>,
    pub tools: Option<ToolList>,
    pub denied: Option<ToolList>,
    pub model: Option<Spanned<String>>,
    pub memory: Option<Spanned<MemoryScope>>,
    pub permission_mode: Option<Spanned<&'static str>>,
    pub background: Option<Span>,
    pub skills: Vec<ToolEntry>,
    pub hooks: Hooks,
    pub servers: Vec<AgentServer>,
    pub server_problems: Vec<Problem>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skip {
    NoFields,
    NameMissing,
    NameNotText,
    NameTooLong,
    NameStartsWithDash,
    NameHoldsColon,
    DescriptionMissing,
    DescriptionNotText,
    HooksInvalid,
}

impl Scope {
    pub fn name(self) -> &'static str {
        match self {
            Self::Managed => "managed",
            Self::Flag => "flag",
            Self::Project => "project",
            Self::User => "user",
            Self::Plugin => "plugin",
            Self::BuiltIn => "built-in",
        }
    }
}

impl From<Scope> for Origin {
    fn from(scope: Scope) -> Self {
        Self { scope, namespace: Vec::new() }
    }
}

impl Skip {
    pub fn reason(self) -> &'static str {
        match self {
            Self::NoFields => "it has no frontmatter that Claude Code can read",
            Self::NameMissing => "it has no `name`",
            Self::NameNotText => "its name is not text",
            Self::NameTooLong => "its name is too long",
            Self::NameStartsWithDash => "its name starts with `-`",
            Self::NameHoldsColon => "its name holds a colon",
            Self::DescriptionMissing => "it has no `description`",
            Self::DescriptionNotText => "its description is not text",
            Self::HooksInvalid => "its hooks are malformed",
        }
    }
}

impl Definition {
    pub fn read(file: Arc<File>, origin: Origin) -> Self {
        let frontmatter = Arc::new(Frontmatter::read(&file));
        Self::from_frontmatter(file, origin, frontmatter)
    }

    pub(super) fn from_frontmatter(file: Arc<File>, origin: Origin, frontmatter: Arc<Frontmatter>) -> Self {
        let mut definition = Self::from_fields(file, origin, frontmatter);
        if definition.is_from_plugin() {
            definition.identify_in_plugin();
        } else {
            definition.identify();
        }
        definition
    }

    /// One entry of `--agents`.
    pub(super) fn from_flag(file: &Arc<File>, agent: &Entry) -> Self {
        let frontmatter = Frontmatter::of(agent.node.clone(), Reading::Parsed);
        Self {
            id: agent.key.clone(),
            anchor: file.span(agent.key_range.clone()),
            description: agent.node.get("description").and_then(Node::text).unwrap_or_default().to_owned(),
            ..Self::from_fields(Arc::clone(file), Scope::Flag.into(), frontmatter.into())
        }
    }

    pub fn scope(&self) -> Scope {
        self.origin.scope
    }

    pub fn is_from_plugin(&self) -> bool {
        self.scope() == Scope::Plugin
    }

    pub fn plugin_name(&self) -> Option<&str> {
        self.origin.namespace.first().map(String::as_str)
    }

    pub fn loads(&self) -> bool {
        self.skips.is_empty()
    }

    pub fn path(&self) -> Option<&Path> {
        self.file.real_path()
    }

    pub fn field(&self, key: &str) -> Option<&Entry> {
        self.frontmatter.entry(key)
    }

    /// Whether Claude Code looks at this field here.
    pub fn heeds(&self, key: &str) -> bool {
        CATALOG.fields.get(key).is_some_and(|field| !(field.plugins_ignore && self.is_from_plugin()))
    }

    /// The prompt as it is written in the file.
    pub fn prompt(&self) -> Span {
        match self.scope() {
            Scope::Flag => self.file.span(self.field("prompt").map_or(0..0, |prompt| prompt.node.range.clone())),
            _ => self.file.span(self.frontmatter.prompt_start..self.file.text.len()),
        }
    }

    pub fn key_span(&self, entry: &Entry) -> Span {
        self.file.span(entry.key_range.clone())
    }

    pub fn value_span(&self, entry: &Entry) -> Span {
        self.file.span(entry.value_range())
    }

    /// A definition without an id or a description.
    pub fn from_fields(file: Arc<File>, origin: Origin, frontmatter: Arc<Frontmatter>) -> Self {
        let fields = &frontmatter.root;
        let in_plugin = origin.scope == Scope::Plugin;
        let heeded = |key: &str| !(in_plugin && CATALOG.fields.get(key).is_some_and(|field| field.plugins_ignore));
        let field = |key: &str| fields.entry(key).filter(|_| heeded(key));
        let text = |key: &str| field(key).and_then(|entry| Some((entry.node.text()?, file.span(entry.value_range()))));

        let (mut servers, mut server_problems) = (Vec::new(), Vec::new());
        for item in field("mcpServers").map_or(&[][..], |entry| entry.node.items()) {
            match AgentServer::read(&file, item) {
                Ok(server) => servers.push(server),
                Err(problem) => server_problems.push(problem),
            }
        }
        let skills = field("skills").map_or(&[][..], |entry| entry.node.one_or_many()).iter();
        let skills = skills.flat_map(|item| tool_list::entries(&file, item));
        let anchor = match (fields.entry("name"), fields.entries().first()) {
            (Some(name), _) => name.value_range(),
            (None, Some(first)) => first.key_range.clone(),
            (None, None) => file.line_around(frontmatter.range.start),
        };
        Self {
            id: String::new(),
            anchor: file.span(anchor),
            description: String::new(),
            skips: Vec::new(),
            tools: field("tools").map(|entry| ToolList::read(&file, entry)),
            denied: field("disallowedTools").map(|entry| ToolList::read(&file, entry)),
            model: text("model")
                .filter(|(model, _)| !model.trim().is_empty())
                .map(|(model, span)| Spanned { value: model.trim().to_owned(), span }),
            memory: text("memory").and_then(|(scope, span)| Some(Spanned { value: MemoryScope::named(scope)?, span })),
            permission_mode: text("permissionMode")
                .and_then(|(mode, span)| Some(Spanned { value: CATALOG.permission_modes.canonical(mode)?, span })),
            background: field("background")
                .filter(|entry| entry.node.scalar().as_deref() == Some("true"))
                .map(|entry| file.span(entry.range())),
            skills: skills.collect(),
            hooks: if heeded("hooks") { Hooks::of(&file, fields, Effect::Fatal) } else { Hooks::default() },
            servers,
            server_problems,
            file,
            origin,
            frontmatter,
        }
    }

    fn identify(&mut self) {
        let fields = &self.frontmatter.root;
        let required = |key: &str, missing: Skip, not_text: Skip| match fields.get(key).map(|node| &node.value) {
            Some(Value::Text(text)) if !text.is_empty() => Ok(text.as_str()),
            None | Some(Value::Null | Value::Text(_)) => Err(missing),
            Some(_) => Err(not_text),
        };
        let name = required("name", Skip::NameMissing, Skip::NameNotText);
        let description = required("description", Skip::DescriptionMissing, Skip::DescriptionNotText);
        self.skips = if fields.is_map() {
            let hooks = self.hooks.fatal_problem().map(|_| Skip::HooksInvalid);
            [name.map_or_else(Some, name_fault), description.err(), hooks].into_iter().flatten().collect()
        } else {
            vec![Skip::NoFields]
        };
        self.id = name.map_or_else(|_| paths::stem(&self.file.path), str::to_owned);
        self.description = description.unwrap_or_default().replace("\\n", "\n");
    }

    /// A plugin's agent always loads, with defaults for what it lacks.
    fn identify_in_plugin(&mut self) {
        let fields = &self.frontmatter.root;
        let name = fields
            .get("name")
            .map(|name| name.one_or_many().iter().filter_map(Node::scalar).collect::<Vec<_>>().join(","));
        let name = name.filter(|name| !name.is_empty()).unwrap_or_else(|| paths::stem(&self.file.path));
        self.id = format!("{}:{name}", self.origin.namespace.join(":"));
        self.description = self
            .own_description()
            .unwrap_or_else(|| format!("Agent from {} plugin", self.plugin_name().unwrap_or_default()));
    }

    /// The description of a plugin's agent, unless Claude Code has to make one up.
    pub fn own_description(&self) -> Option<String> {
        let keys = std::iter::once("description").chain(CATALOG.loading.default_description.iter().map(String::as_str));
        let mut descriptions = keys.filter_map(|key| Some(self.frontmatter.root.get(key)?.scalar()?.trim().to_owned()));
        descriptions.find(|description| !description.is_empty())
    }
}

fn name_fault(name: &str) -> Option<Skip> {
    match name {
        _ if name.encode_utf16().count() > CATALOG.loading.name_characters => Some(Skip::NameTooLong),
        _ if name.starts_with('-') => Some(Skip::NameStartsWithDash),
        _ if name.contains(CATALOG.loading.name_forbidden.as_slice()) => Some(Skip::NameHoldsColon),
        _ => None,
    }
}
