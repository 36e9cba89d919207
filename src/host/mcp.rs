//! MCP servers, and the tool names that refer to them.

use std::sync::Arc;

use super::{CATALOG, Effect, Fault, JsonFile, Problem};
use crate::source::{File, Span};
use crate::syntax::Node;

pub const PREFIX: &str = "mcp__";
/// In `disallowedTools`, every MCP tool. It also stands for the MCP tools that an agent inherits.
pub const EVERY_TOOL: &str = "mcp__*";

/// `mcp__server`, `mcp__server__*` or `mcp__server__tool`.
pub struct Entry<'a> {
    pub server: &'a str,
    pub tool: Option<&'a str>,
}

impl<'a> Entry<'a> {
    pub fn parse(name: &'a str) -> Option<Self> {
        let rest = name.strip_prefix(PREFIX)?;
        let (server, tool) = rest.split_once("__").map_or((rest, None), |(server, tool)| (server, Some(tool)));
        let is_clean = !rest.contains(|character: char| character.is_whitespace() || "*;()[]\"'，".contains(character))
            || (tool == Some("*") && !server.contains('*'));
        (is_clean && !server.is_empty() && tool != Some(""))
            .then(|| Self { server, tool: tool.filter(|tool| *tool != "*") })
    }

    /// The names that include this one, itself among them.
    pub fn covering_names(&self) -> impl Iterator<Item = String> {
        let exact = self.tool.map(|tool| format!("{PREFIX}{}__{tool}", self.server));
        exact.into_iter().chain([
            format!("{PREFIX}{}", self.server),
            format!("{PREFIX}{}__*", self.server),
            EVERY_TOOL.into(),
        ])
    }
}

/// A server's name as tool names spell it.
pub fn spelled_in_tools(server: &str, plugin: Option<&str>) -> String {
    let full = plugin.map_or(server.to_owned(), |plugin| format!("plugin_{plugin}_{server}"));
    full.replace(|character: char| !(character.is_ascii_alphanumeric() || character == '-'), "_")
}

/// A URL without its path and query, which can be a secret that no name gives away.
pub fn origin(url: &str) -> String {
    url::Url::parse(url).map(|url| url.origin().ascii_serialization()).unwrap_or_default()
}

pub fn is_bundle(path: &str) -> bool {
    path.ends_with(".mcpb") || path.ends_with(".dxt")
}

/// A server of an `.mcp.json`, a manifest or an agent's `mcpServers`.
#[derive(Clone)]
pub struct Server {
    pub name: String,
    pub span: Span,
    /// `None` for a server that is only named.
    pub definition: Option<Node>,
}

impl Server {
    /// The servers of an `.mcp.json`. A plugin's may leave out the `mcpServers` around them.
    pub fn all_in(json: &JsonFile, root: &Node) -> impl Iterator<Item = Self> {
        let servers = root.get("mcpServers").unwrap_or(root).entries().iter();
        servers.filter(|server| server.node.is_map()).map(|server| Self::defined(&json.file, server))
    }

    pub fn bundle(json: &JsonFile, path: &Node) -> Self {
        let name = crate::source::paths::stem(path.text().unwrap_or_default().as_ref());
        Self { name, span: json.span(path), definition: Some(path.clone()) }
    }

    /// An item of an agent's `mcpServers`.
    pub(super) fn read(file: &Arc<File>, item: &Node) -> Result<Self, Problem> {
        match (item.text(), item.entries()) {
            (Some(name), _) => Ok(Self { name: name.into(), span: file.span(item.range.clone()), definition: None }),
            (None, [entry]) if entry.node.is_map() => {
                let server = Self::defined(file, entry);
                server.problem().map_or(Ok(server), Err)
            }
            (None, entries) => {
                let range = entries.first().map_or(item.range.clone(), |first| first.key_range.clone());
                Err(Problem::new(Effect::Partial, file.span(range), Fault::ServerMalformed))
            }
        }
    }

    pub fn runs_a_command(&self) -> bool {
        self.definition.as_ref().is_some_and(|definition| definition.get("command").is_some())
    }

    /// The program that starts it, and its arguments.
    pub fn words(&self) -> Vec<String> {
        let Some(definition) = &self.definition else { return Vec::new() };
        let Some(command) = definition.get("command") else { return Vec::new() };
        let arguments = definition.get("args").map_or(&[][..], Node::items);
        std::iter::once(command).chain(arguments).filter_map(Node::scalar).collect()
    }

    pub fn line(&self) -> Option<String> {
        self.runs_a_command().then(|| self.words().join(" "))
    }

    /// Its command, or else the origin of its URL.
    pub fn target(&self) -> String {
        self.line().or_else(|| self.url().map(origin)).unwrap_or_default()
    }

    fn url(&self) -> Option<&str> {
        self.definition.as_ref()?.get("url")?.text()
    }

    /// The command that it runs at startup to get its headers.
    pub fn headers_helper(&self) -> Option<&str> {
        self.definition.as_ref()?.get("headersHelper")?.text()
    }

    /// Whether an entry of `allowedMcpServers` or `deniedMcpServers` names its command or its URL.
    pub(super) fn is_listed_as(&self, entry: &Node) -> bool {
        let is_url = |pattern: &str| {
            let pattern = pattern.split('*').map(glob::Pattern::escape).collect::<Vec<_>>().join("*");
            self.url().zip(glob::Pattern::new(&pattern).ok()).is_some_and(|(url, pattern)| pattern.matches(url))
        };
        entry.get("serverCommand").is_some_and(|command| command.texts() == self.words())
            || entry.get("serverUrl").and_then(Node::text).is_some_and(is_url)
    }

    /// Whether it runs on another machine.
    pub fn is_remote(&self) -> bool {
        let is_local =
            |url: &str| ["//localhost", "//127.", "//[::1]", "//0.0.0.0", "${"].iter().any(|mark| url.contains(mark));
        !self.runs_a_command() && self.url().is_some_and(|url| !is_local(url))
    }

    /// Why it does not load.
    pub fn problem(&self) -> Option<Problem> {
        let definition = self.definition.as_ref().filter(|definition| definition.is_map())?;
        let transport = definition.get("type").and_then(Node::text).unwrap_or("stdio");
        let misshapen = || {
            CATALOG
                .mcp_options
                .iter()
                .find(|(key, shape)| definition.get(key).is_some_and(|value| !shape.accepts(value)))
        };
        let fault = match CATALOG.mcp_transports.get(transport) {
            None => Fault::UnknownTransport,
            Some(_)
                if definition.get("type").is_none()
                    && definition.get("command").is_none()
                    && definition.get("url").is_some() =>
            {
                Fault::UrlWithoutTransport
            }
            Some(key) if definition.get(key).and_then(Node::text).is_none() => {
                Fault::ServerLacks { transport: transport.to_owned(), key }
            }
            Some(_) => misshapen().map(|(key, shape)| Fault::Misshapen { key, shape })?,
        };
        Some(Problem::new(Effect::Partial, self.span.clone(), fault))
    }

    fn defined(file: &Arc<File>, entry: &crate::syntax::Entry) -> Self {
        Self { name: entry.key.clone(), span: file.span(entry.key_range.clone()), definition: Some(entry.node.clone()) }
    }
}
