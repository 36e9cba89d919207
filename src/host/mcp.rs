//! MCP servers, and the tool names that refer to them.

use std::sync::Arc;

use super::{CATALOG, Effect, Fault, Problem};
use crate::source::{File, Span};
use crate::syntax::Node;

const PREFIX: &str = "mcp__";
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

/// The servers of an `.mcp.json`. A plugin's may leave out the `mcpServers` around them.
pub fn server_names(root: &Node) -> impl Iterator<Item = &str> {
    let servers = root.get("mcpServers").unwrap_or(root).entries().iter();
    servers.filter(|server| server.node.is_map()).map(|server| server.key.as_str())
}

/// An item of an agent's `mcpServers`.
pub struct AgentServer {
    pub name: String,
    pub span: Span,
    /// `None` for a server that is only named.
    pub definition: Option<Node>,
}

impl AgentServer {
    pub fn runs_a_command(&self) -> bool {
        self.definition.as_ref().is_some_and(|definition| definition.get("command").is_some())
    }

    pub(super) fn read(file: &Arc<File>, item: &Node) -> Result<Self, Problem> {
        let problem = |span: Span, fault: Fault| Err(Problem::new(Effect::Partial, span, fault));
        let server = match (item.text(), item.entries()) {
            (Some(name), _) => {
                return Ok(Self { name: name.into(), span: file.span(item.range.clone()), definition: None });
            }
            (None, [server]) if server.node.is_map() => server,
            (None, entries) => {
                let range = entries.first().map_or(item.range.clone(), |first| first.key_range.clone());
                return problem(file.span(range), Fault::ServerMalformed);
            }
        };
        let span = file.span(server.key_range.clone());
        let transport = server.node.get("type").and_then(Node::text).unwrap_or("stdio");
        match CATALOG.mcp_transports.get(transport) {
            None => problem(span, Fault::UnknownTransport),
            Some(needed) if server.node.get(needed).and_then(Node::text).is_none() => {
                problem(span, Fault::ServerLacks { transport: transport.to_owned(), key: needed })
            }
            Some(_) => Ok(Self { name: server.key.clone(), span, definition: Some(server.node.clone()) }),
        }
    }
}
