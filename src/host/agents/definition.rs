//! From fields to an agent's definition, before settings have a say.

use std::borrow::Cow;
use std::ops::Deref;
use std::sync::Arc;

use crate::host::frontmatter::{Frontmatter, Reading};
use crate::host::mcp::Server;
use crate::host::tool_list::{self, ToolEntry};
use crate::host::{CATALOG, Document, DocumentKind, MemoryScope, Origin, Problem, Scope, ToolList};
use crate::source::{File, Span, Spanned, paths};
use crate::syntax::{Entry, Node, Value};

/// What an agent's document says.
pub struct Definition {
    pub document: Document,
    /// Why Claude Code does not load it. Empty if it does.
    pub skips: Vec<Skip>,
    pub tools: Option<ToolList>,
    /// `disallowedTools`
    pub denied: Option<Box<ToolList>>,
    pub memory: Option<Spanned<MemoryScope>>,
    pub permission_mode: Option<Spanned<&'static str>>,
    pub background: Option<Span>,
    pub skills: Vec<ToolEntry>,
    pub servers: Vec<Server>,
    pub server_problems: Vec<Problem>,
}

impl Deref for Definition {
    type Target = Document;

    fn deref(&self) -> &Document {
        &self.document
    }
}

/// Why Claude Code does not load an agent.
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

impl Definition {
    pub fn read(file: Arc<File>, origin: Origin) -> Self {
        Self::of(Document::read(DocumentKind::Agent, file, origin))
    }

    pub fn of(document: Document) -> Self {
        let mut definition = Self::unnamed(document);
        if definition.is_from_plugin() {
            definition.identify_in_plugin();
        } else {
            definition.identify();
        }
        definition
    }

    /// One entry of `--agents`.
    pub fn from_flag(file: &Arc<File>, agent: &Entry) -> Self {
        let mut definition = Self::from_fields(file, Scope::Flag, agent.node.clone());
        definition.document.id.clone_from(&agent.key);
        definition.document.anchor = file.span(agent.key_range.clone());
        definition
    }

    /// A definition without an id, from fields that are no frontmatter.
    pub fn from_fields(file: &Arc<File>, scope: Scope, fields: Node) -> Self {
        let frontmatter = Frontmatter::of(fields, Reading::Parsed);
        Self::unnamed(Document::new(DocumentKind::Agent, Arc::clone(file), scope.into(), frontmatter.into()))
    }

    fn unnamed(document: Document) -> Self {
        let file = &document.file;
        let (mut servers, mut server_problems) = (Vec::new(), Vec::new());
        for item in document.heeded("mcpServers").map_or(&[][..], |entry| entry.node.items()) {
            match Server::read(file, item) {
                Ok(server) => servers.push(server),
                Err(problem) => server_problems.push(problem),
            }
        }
        let skills = document.field("skills").map_or(&[][..], |entry| entry.node.one_or_many());
        let background = document.field("background").filter(|entry| entry.node.scalar().as_deref() == Some("true"));
        Self {
            skips: Vec::new(),
            tools: document.field("tools").map(|entry| ToolList::read(file, entry)),
            denied: document.field("disallowedTools").map(|entry| ToolList::read(file, entry).into()),
            memory: document.text("memory").and_then(|scope| scope.try_map(|name| name.parse().ok())),
            permission_mode: document
                .text("permissionMode")
                .and_then(|mode| mode.try_map(|name| CATALOG.permission_modes.canonical(name))),
            background: background.map(|entry| file.span(entry.range())),
            skills: skills.iter().flat_map(|item| tool_list::entries(file, item)).collect(),
            servers,
            server_problems,
            document,
        }
    }

    fn identify(&mut self) {
        let fields = &self.document.frontmatter.root;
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
        self.document.id = name.map_or_else(|_| paths::stem(&self.file.path), str::to_owned);
        self.document.loads = self.skips.is_empty();
    }

    /// A plugin's agent always loads, with defaults for what it lacks.
    fn identify_in_plugin(&mut self) {
        let fields = &self.frontmatter.root;
        let name = fields
            .get("name")
            .map(|name| name.one_or_many().iter().filter_map(Node::scalar).collect::<Vec<_>>().join(","));
        let name = name.filter(|name| !name.is_empty()).unwrap_or_else(|| paths::stem(&self.file.path));
        self.document.id = format!("{}:{name}", self.origin.namespace.join(":"));
    }

    /// As the model is shown it.
    pub fn description(&self) -> Cow<'_, str> {
        if self.is_from_plugin() {
            let made_up = || format!("Agent from {} plugin", self.plugin_name().unwrap_or_default());
            return self.own_description().unwrap_or_else(made_up).into();
        }
        let written = self.frontmatter.root.get("description").and_then(Node::text).unwrap_or_default();
        if self.scope() != Scope::Flag && written.contains("\\n") {
            written.replace("\\n", "\n").into()
        } else {
            written.into()
        }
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
