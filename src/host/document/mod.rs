//! What every kind of Markdown file with frontmatter has in common. A kind is a table of fields.

pub mod frontmatter;
mod origin;
mod reader;

use std::path::Path;
use std::sync::Arc;

use frontmatter::Frontmatter;
pub use origin::{Origin, Scope};
pub use reader::{Parsed, Reader};

use super::{CATALOG, Effect, Fields, Hooks};
use crate::source::{File, Span, Spanned};
use crate::syntax::Entry;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum DocumentKind {
    Agent,
    Skill,
    Command,
}

pub struct Document {
    pub kind: DocumentKind,
    pub file: Arc<File>,
    pub origin: Origin,
    pub frontmatter: Arc<Frontmatter>,
    /// What Claude Code calls it. Each kind has its own way of deriving that.
    pub id: String,
    /// Where to point for the document as a whole.
    pub anchor: Span,
    /// Whether Claude Code loads it, however wrongly it reads it.
    pub loads: bool,
    pub model: Option<Spanned<String>>,
    pub hooks: Hooks,
}

impl DocumentKind {
    pub fn fields(self) -> &'static Fields {
        match self {
            Self::Agent => &CATALOG.agent_fields,
            Self::Skill | Self::Command => &CATALOG.skill_fields,
        }
    }
}

impl Document {
    pub fn read(kind: DocumentKind, file: Arc<File>, origin: Origin) -> Self {
        let frontmatter = Arc::new(Frontmatter::read(&file, kind.fields()));
        Self::new(kind, file, origin, frontmatter)
    }

    /// A document that has no id yet.
    pub fn new(kind: DocumentKind, file: Arc<File>, origin: Origin, frontmatter: Arc<Frontmatter>) -> Self {
        let anchor = match (frontmatter.entry("name"), frontmatter.root.entries().first()) {
            (Some(name), _) => name.value_range(),
            (None, Some(first)) => first.key_range.clone(),
            (None, None) => file.line_around(frontmatter.range.start),
        };
        let (anchor, hooks) = (file.span(anchor), Hooks::default());
        let mut document =
            Self { kind, file, origin, frontmatter, id: String::new(), anchor, loads: true, model: None, hooks };
        let model = document.text("model").filter(|model| !model.value.trim().is_empty());
        document.model = model.map(|model| Spanned { value: model.value.trim().to_owned(), span: model.span });
        if document.heeds("hooks") {
            document.hooks = Hooks::of(&document.file, &document.frontmatter.root, Effect::Fatal);
        }
        document
    }

    pub fn fields(&self) -> &'static Fields {
        self.kind.fields()
    }

    /// Whether it loads with the fields that its author wrote, so that it is worth judging them.
    pub fn is_read_whole(&self) -> bool {
        self.loads && self.frontmatter.is_whole()
    }

    /// Whether Claude Code looks at this field here.
    pub fn heeds(&self, key: &str) -> bool {
        self.fields().get(key).is_some_and(|field| !(field.plugins_ignore && self.is_from_plugin()))
    }

    /// A field that is written, and that Claude Code looks at.
    pub fn heeded(&self, key: &str) -> Option<&Entry> {
        if !self.heeds(key) {
            return None;
        }
        self.field(key)
    }

    /// The value of a heeded field, if it is text.
    pub fn text(&self, key: &str) -> Option<Spanned<&str>> {
        let entry = self.heeded(key)?;
        Some(Spanned { value: entry.node.text()?, span: self.value_span(entry) })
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

    pub fn path(&self) -> Option<&Path> {
        self.file.real_path()
    }

    pub fn field(&self, key: &str) -> Option<&Entry> {
        self.frontmatter.entry(key)
    }

    /// The prompt as it is written in the file.
    pub fn prompt(&self) -> Span {
        match self.scope() {
            Scope::Flag => self.file.span(self.field("prompt").map_or(0..0, |prompt| prompt.node.range.clone())),
            _ => self.file.span(self.frontmatter.prompt_start..self.file.text.len()),
        }
    }

    /// Whether the prompts and the fields are equal.
    pub fn says_the_same(old: &Self, new: &Self, apart_from: Option<&str>) -> bool {
        let fields = |document: &Self| {
            let entries =
                document.frontmatter.root.entries().iter().filter(|entry| Some(entry.key.as_str()) != apart_from);
            entries.map(|entry| (entry.key.clone(), entry.node.to_json())).collect::<Vec<_>>()
        };
        old.prompt().text() == new.prompt().text() && fields(old) == fields(new)
    }

    pub fn key_span(&self, entry: &Entry) -> Span {
        self.file.span(entry.key_range.clone())
    }

    pub fn value_span(&self, entry: &Entry) -> Span {
        self.file.span(entry.value_range())
    }
}
