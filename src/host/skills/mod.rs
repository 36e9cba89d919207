//! Skills and commands, which differ only in where they are kept and how they are named.

mod folder;
mod injection;
mod roster;

use std::ops::Deref;
use std::path::Path;

pub use folder::{SkillFolder, SkillPaths, Stray, StrayReason};
pub use roster::SkillRoster;

use super::permissions::{List, PermissionRule, RuleSet};
use super::{CATALOG, Document, ToolEntry, tool_list};
use crate::source::{Span, Spanned};

pub struct Skill {
    pub document: Document,
    /// The name of its folder or file, which decides which one wins. Its id may come from its `name` field instead.
    pub name: String,
    /// The `name` field, which starts it too.
    alias: Option<String>,
    /// `allowed-tools`
    pub grants: RuleSet,
    /// `disallowed-tools`
    pub denials: RuleSet,
    /// `context: fork`
    pub fork: Option<Span>,
    /// `disable-model-invocation: true`
    pub person_only: Option<Span>,
    /// The commands that run when it starts, with the variables filled in that Claude Code knows beforehand.
    pub injected: Vec<Spanned<String>>,
}

impl Deref for Skill {
    type Target = Document;

    fn deref(&self) -> &Document {
        &self.document
    }
}

impl Skill {
    /// `name` lacks a plugin's prefix.
    pub fn new(mut document: Document, name: &str, plugin_root: Option<&Path>) -> Self {
        let prefix = document.plugin_name().map(|plugin| format!("{plugin}:")).unwrap_or_default();
        document.hooks.is_from_plugin = plugin_root.is_some();
        let takes_alias = document.kind == super::DocumentKind::Skill || document.is_from_plugin();
        let alias = document
            .field("name")
            .and_then(|entry| entry.node.scalar())
            .filter(|alias| takes_alias && !alias.is_empty());
        // In a plugin, a command's folders stay in front of its name.
        let folders = name.rsplit_once(':').map(|(folders, _)| format!("{folders}:")).unwrap_or_default();
        let alias =
            alias.map(|alias| if alias.starts_with(&prefix) { alias } else { format!("{prefix}{folders}{alias}") });
        let name = format!("{prefix}{name}");
        document.id =
            alias.clone().filter(|alias| !alias.contains(char::is_whitespace)).unwrap_or_else(|| name.clone());

        let fill = |text: &str| injection::filled(text, &document.file.path, plugin_root);
        let rules = |key: &str, list: List| -> RuleSet {
            let items = document.field(key).map_or(&[][..], |entry| entry.node.one_or_many());
            let entries = items.iter().flat_map(|item| tool_list::entries(&document.file, item));
            PermissionRule::list(entries.map(|entry| ToolEntry { text: fill(&entry.text), ..entry }), list, None)
                .into_iter()
                .collect()
        };
        let injected =
            injection::commands(&document.prompt()).into_iter().map(|span| Spanned { value: fill(span.text()), span });
        Self {
            grants: rules("allowed-tools", List::Allow),
            denials: rules("disallowed-tools", List::Deny),
            fork: document.text("context").filter(|context| context.value == "fork").map(|context| context.span),
            person_only: document
                .field("disable-model-invocation")
                .filter(|entry| is_on(entry))
                .map(|entry| document.file.span(entry.range())),
            injected: injected.collect(),
            name,
            alias,
            document,
        }
    }

    /// Whether it is listed as a command from the start. One with `paths` waits until such a file is touched.
    pub fn is_user_invocable(&self) -> bool {
        let is_everywhere =
            |pattern: &crate::syntax::Node| matches!(pattern.text().map(str::trim), None | Some("" | "**" | "**/**"));
        let waits = self.kind == super::DocumentKind::Skill
            && !self.is_from_plugin()
            && self.field("paths").is_some_and(|paths| !paths.node.one_or_many().iter().all(is_everywhere));
        !waits && self.field("user-invocable").is_none_or(is_on)
    }

    /// `user-invocable: false`
    pub fn model_only(&self) -> Option<Span> {
        self.field("user-invocable").filter(|entry| !is_on(entry)).map(|entry| self.file.span(entry.range()))
    }

    /// Whether starting it does more than add to the prompt.
    pub fn is_privileged(&self) -> bool {
        self.fork.is_some() || !self.injected.is_empty() || !self.grants.is_empty() || !self.hooks.groups.is_empty()
    }

    /// The first of the things that make the model ask before it calls the skill.
    pub fn first_privilege(&self) -> Option<&Span> {
        let rules = self.grants.iter().chain(self.denials.iter()).map(|rule| &rule.span);
        rules.chain(self.hooks.groups.iter().map(|group| &group.event.span)).next()
    }
}

fn is_on(entry: &crate::syntax::Entry) -> bool {
    entry.node.scalar().is_some_and(|value| CATALOG.variables.switch(&value) == Some(true))
}
