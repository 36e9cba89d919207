use std::path::Path;
use std::sync::Arc;

use glob::Pattern;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::host::permissions::{PermissionRule, Target};
use crate::host::{
    CATALOG, Capability, Document, DocumentKind, Extensions, MemoryScope, ModelName, ToolEntry, ToolName, mcp,
    model_name, tool_name,
};
use crate::privilege::Privileges;
use crate::source::{Failure, File, Result, Span, Spanned};
use crate::text::{code, command, did_you_mean, nearest};

pub(super) type Texts = toml::Spanned<Vec<toml::Spanned<String>>>;

/// The most that some agents may hold. A key that is left out is not constrained.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
#[schemars(rename = "Role")]
pub struct RoleTable {
    /// Agent ids, with `*` and `?` as wildcards. The first role that matches an agent applies.
    #[schemars(with = "Option<Vec<String>>")]
    agents: Option<Texts>,
    /// Skills and commands, in the same way. The role bounds their grants, their hooks and a fork's tools.
    #[schemars(with = "Option<Vec<String>>")]
    skills: Option<Texts>,
    /// Match only agents in these files, in gitignore syntax.
    #[schemars(with = "Option<Vec<String>>")]
    files: Option<Texts>,
    /// Capabilities (read, write, shell, web, spawn, mcp), tool names, and parts of tools such as "Bash(git add *)".
    #[schemars(with = "Option<Vec<String>>")]
    allow: Option<Texts>,
    /// Aliases, ids or patterns. "inherit" must be listed to be allowed.
    #[schemars(with = "Option<Vec<String>>")]
    models: Option<Texts>,
    /// Memory scopes: none, user, project, local.
    #[schemars(with = "Option<Vec<String>>")]
    memory: Option<Texts>,
    /// Permission modes. An agent that names none has "default".
    #[schemars(with = "Option<Vec<String>>")]
    permission_modes: Option<Texts>,
    /// Whether hooks and inline MCP servers, which run commands, are allowed.
    #[schemars(with = "Option<bool>")]
    hooks: Option<toml::Spanned<bool>>,
    /// MCP servers, by name or pattern.
    #[schemars(with = "Option<Vec<String>>")]
    mcp_servers: Option<Texts>,
}

/// The most that some agents or skills may hold.
pub struct Role {
    /// Where it says whom it is for.
    pub span: Span,
    agents: Vec<Pattern>,
    skills: Vec<Pattern>,
    pub(super) extensions: Arc<Extensions>,
    files: Option<Gitignore>,
    pub allow: Option<Spanned<Vec<String>>>,
    pub models: Option<Spanned<Vec<Pattern>>>,
    pub memory: Option<Spanned<Vec<Pattern>>>,
    pub permission_modes: Option<Spanned<Vec<Pattern>>>,
    pub hooks: Option<Spanned<bool>>,
    pub mcp_servers: Option<Spanned<Vec<Pattern>>>,
    /// What the keys come to.
    pub ceiling: Privileges,
}

impl Role {
    pub fn new(
        table: &toml::Spanned<RoleTable>,
        file: &Arc<File>,
        root: &Path,
        extensions: &Arc<Extensions>,
    ) -> Result<Self> {
        let (header, table) = (file.span(file.line_around(table.span().start)), table.get_ref());
        let Some(members) = table.agents.as_ref().or(table.skills.as_ref()) else {
            return Err(Failure::new("a role is for nobody").at(header).help("give it `agents`, `skills` or both"));
        };

        let scopes = MemoryScope::ALL.map(MemoryScope::name);
        let modes = &CATALOG.permission_modes;
        let memory = |scope: &str| choice(scope, "a memory scope", scopes.into_iter().chain(["none"]));
        let mode = |mode: &str| {
            choice(modes.canonical(mode).unwrap_or(mode), "a permission mode", modes.order.iter().map(String::as_str))
        };
        let role = Self {
            ceiling: Privileges::default(),
            span: file.span(members.span()),
            agents: optional(file, &table.agents, name_pattern)?.map(|agents| agents.value).unwrap_or_default(),
            skills: optional(file, &table.skills, |name| name_pattern(name.trim_start_matches('/')))?
                .map(|skills| skills.value)
                .unwrap_or_default(),
            extensions: Arc::clone(extensions),
            files: table.files.as_ref().map(|files| file_patterns(root, file, files.get_ref())).transpose()?,
            allow: optional(file, &table.allow, |name| allowance(name, extensions))?,
            models: optional(file, &table.models, model_pattern)?,
            memory: optional(file, &table.memory, |scope| name_pattern(&memory(scope)?))?,
            permission_modes: optional(file, &table.permission_modes, |name| name_pattern(&mode(name)?))?,
            hooks: table.hooks.as_ref().map(|hooks| Spanned { value: *hooks.get_ref(), span: file.span(hooks.span()) }),
            mcp_servers: optional(file, &table.mcp_servers, name_pattern)?,
        };
        Ok(role.with_ceiling())
    }

    pub fn goes_by_file(&self) -> bool {
        self.files.is_some()
    }

    pub fn applies_to_id(&self, agent: &str) -> bool {
        self.files.is_none() && self.agents.iter().any(|pattern| pattern.matches(agent))
    }

    pub fn applies_to(&self, document: &Document) -> bool {
        let has_file = |files: &Gitignore| {
            let path = document.path().filter(|path| path.starts_with(files.path()));
            path.is_some_and(|path| files.matched_path_or_any_parents(path, false).is_ignore())
        };
        let patterns = if document.kind == DocumentKind::Agent { &self.agents } else { &self.skills };
        patterns.iter().any(|pattern| pattern.matches(&document.id)) && self.files.as_ref().is_none_or(has_file)
    }
}

pub fn name_pattern(text: &str) -> Result<Pattern> {
    Pattern::new(text).map_err(|error| {
        Failure::new(format!("{} is not a valid pattern: {}", code(text), error.msg))
            .help("use `*` for any text, `?` for one character, and `[[]` for a bracket")
    })
}

pub fn file_patterns(root: &Path, file: &Arc<File>, patterns: &[toml::Spanned<String>]) -> Result<Gitignore> {
    let mut builder = GitignoreBuilder::new(root);
    builder.allow_unclosed_class(false);
    for pattern in patterns {
        builder.add_line(None, pattern.get_ref()).map_err(|error| {
            let failure = Failure::new(format!("{} is not a valid pattern: {error}", code(pattern.get_ref())));
            failure.at(file.span(pattern.span())).help("file patterns have the syntax of .gitignore")
        })?;
    }
    builder.build().map_err(|error| Failure::new(format!("the file patterns cannot be used: {error}")))
}

pub(super) fn each<T>(file: &Arc<File>, texts: &Texts, read: impl Fn(&str) -> Result<T>) -> Result<Spanned<Vec<T>>> {
    let values =
        texts.get_ref().iter().map(|text| read(text.get_ref()).map_err(|failure| failure.at(file.span(text.span()))));
    Ok(Spanned { value: values.collect::<Result<_>>()?, span: file.span(texts.span()) })
}

fn optional<T>(
    file: &Arc<File>,
    texts: &Option<Texts>,
    read: impl Fn(&str) -> Result<T>,
) -> Result<Option<Spanned<Vec<T>>>> {
    texts.as_ref().map(|texts| each(file, texts, read)).transpose()
}

fn choice<'a>(text: &str, kind: &str, choices: impl Iterator<Item = &'a str> + Clone) -> Result<String> {
    if choices.clone().any(|choice| choice == text) {
        return Ok(text.to_owned());
    }
    Err(Failure::new(format!("{} is not {kind}", code(text)))
        .help(did_you_mean(nearest(text, choices).unwrap_or_default())))
}

fn allowance(name: &str, extensions: &Extensions) -> Result<String> {
    if name == mcp::EVERY_TOOL || !matches!(ToolName::of(name, extensions), ToolName::Unknown) {
        return Ok(tool_name::canonical(name).to_owned());
    }
    if let Some((tool, _)) = name.split_once('(') {
        let is_part = |rule: &Arc<PermissionRule>| {
            matches!(rule.target, Target::Command(_) | Target::Path(..) | Target::Domain(_) | Target::Name(_))
                && !rule.is_negation()
        };
        return match parts_of(name).iter().all(is_part) {
            true => Ok(name.to_owned()),
            false if name.ends_with("(*)") => allowance(tool, extensions),
            false => Err(Failure::new(format!("{} is not a part of a tool", command(name))).help(
                "write one as `Bash(git add *)`, `Edit(docs/**)`, `WebFetch(domain:a.example)` or `Agent(a, b)`",
            )),
        };
    }
    let capabilities = Capability::ALL.map(Capability::name);
    let names: Vec<_> = CATALOG.usable_tools().chain(capabilities).collect();
    choice(name, "a capability or a tool", names.into_iter())
}

/// The rules that an entry of `allow` with a specifier comes to.
pub(super) fn parts_of(entry: &str) -> Vec<Arc<PermissionRule>> {
    PermissionRule::parts(&ToolEntry { text: entry.to_owned(), span: Span::whole("") })
}

fn model_pattern(text: &str) -> Result<Pattern> {
    match ModelName::of(text) {
        ModelName::Invalid { meant: Some(meant) } if !text.contains(['*', '?', '[']) => {
            Err(Failure::new(format!("{} is not a model", code(text))).help(did_you_mean(&meant)))
        }
        _ => name_pattern(&model_name::resolve(text)),
    }
}
