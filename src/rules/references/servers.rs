//! The MCP servers that an agent names, matched with those that are defined.

use foldhash::HashSet;

use crate::host::{ToolEntry, mcp};
use crate::project::KnownServer;
use crate::rules::prelude::*;

/// An MCP server that a list names, and nothing defines.
pub struct Unmatched<'a> {
    /// The first entry that names the server.
    pub entry: &'a ToolEntry,
    pub server: &'a str,
    /// How a defined server that it evidently means is spelled.
    pub meant: Option<String>,
}

pub fn unmatched<'a>(agent: &Agent<'a>, context: &Context) -> Vec<Unmatched<'a>> {
    let definition = agent.definition;
    let entries = definition.tools.iter().chain(definition.denied.as_deref()).flat_map(|list| &list.entries);
    let mut named = entries.filter_map(|entry| Some((entry, mcp::Entry::parse(entry.name())?.server))).peekable();
    if named.peek().is_none() {
        return Vec::new();
    }
    let inline: Vec<_> = definition.servers.iter().map(|server| KnownServer::new(&server.name, None)).collect();
    let known = || inline.iter().chain(&context.servers);
    let mut settled: HashSet<&str> = known().map(|server| server.spelled.as_str()).collect();
    let is_local = |server: &str| context.local_plugins.server(server).is_some_and(|known| known.spelled == server);
    let unmatched = named.filter(|(_, server)| settled.insert(server) && !is_local(server)).map(|(entry, server)| {
        let spelled = mcp::spelled_in_tools(server, None);
        // Another plugin's server is no evidence: a person may well have one of their own by that name.
        let is_own_plugin =
            |known: &KnownServer| known.plugin.is_some() && known.plugin.as_deref() == definition.plugin_name();
        let lacks_prefix =
            |known: &KnownServer| mcp::spelled_in_tools(&known.name, None).eq_ignore_ascii_case(&spelled);
        let is_loaded = |known: &KnownServer| {
            context.session.plugins.iter().any(|plugin| Some(&plugin.name) == known.plugin.as_ref())
        };
        let is_meant = |known: &&KnownServer| {
            known.spelled.eq_ignore_ascii_case(&spelled)
                || (lacks_prefix(known) && (is_own_plugin(known) || is_loaded(known)))
        };
        Unmatched {
            entry,
            server,
            meant: known()
                .take(CANDIDATES)
                .chain(context.local_plugins.server(&spelled))
                .find(is_meant)
                .map(|known| known.spelled.clone()),
        }
    });
    unmatched.collect()
}
