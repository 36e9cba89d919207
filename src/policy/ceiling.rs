//! A role's keys as privileges, and the key that stands in the way of another.

use glob::Pattern;

use super::Role;
use crate::host::{Agent, Capability, Extensions, ToolName, mcp};
use crate::privilege::{Dimension, Held, Privilege, Privileges, Reach, exceeds};
use crate::source::{Span, Spanned};

impl Role {
    /// What the agent holds past this role. `reach` is asked for only if the role lets it launch others.
    pub fn breaches<'r>(&self, agent: &Agent, reach: impl FnOnce() -> Option<&'r Reach>) -> Vec<Held> {
        let mut privileges = Privileges::of_agent(agent);
        let may_spawn = agent.tools.granted.iter().any(|(name, grant)| {
            grant.capability == Capability::Spawn && self.allows(Privilege::tool(name, grant.capability))
        });
        if may_spawn && let Some(reach) = reach() {
            privileges.add_reach(agent, reach);
        }
        let constrained = exceeds(&privileges, &self.ceiling)
            .into_iter()
            .filter(|excess| excess.held.privilege.dimension().is_some());
        constrained.map(|excess| excess.held.clone()).collect()
    }

    pub fn allows(&self, privilege: Privilege) -> bool {
        let mut asked = Privileges::default();
        asked.hold(privilege, None);
        exceeds(&asked, &self.ceiling).is_empty()
    }

    /// The key that a privilege goes past.
    pub fn key_against(&self, privilege: &Privilege) -> Option<&Span> {
        match privilege.dimension()? {
            Dimension::Tools => {
                let server = mcp::Entry::parse(privilege.name()).map(|entry| entry.server);
                let is_by_server = match server {
                    Some(server) => !self.allows_server(server),
                    None => privilege.name() == mcp::EVERY_TOOL && self.allow_lists(Capability::Mcp.name()),
                };
                if is_by_server { span_of(&self.mcp_servers) } else { span_of(&self.allow) }
            }
            Dimension::Models => span_of(&self.models),
            Dimension::Memory => span_of(&self.memory),
            Dimension::Modes => span_of(&self.permission_modes),
            Dimension::Commands => span_of(&self.hooks),
            Dimension::Servers => span_of(&self.mcp_servers),
        }
    }

    /// Fills `ceiling` from the keys. One that is left out allows everything of its kind.
    pub(super) fn with_ceiling(mut self, extensions: &Extensions) -> Self {
        let lists = [
            (Dimension::Models, &self.models),
            (Dimension::Memory, &self.memory),
            (Dimension::Modes, &self.permission_modes),
            (Dimension::Servers, &self.mcp_servers),
        ];
        for (dimension, key) in lists {
            match key {
                Some(key) => {
                    key.value.iter().for_each(|name| self.ceiling.hold(Privilege::Named(dimension, name.clone()), None))
                }
                None => self.ceiling.hold(Privilege::Any(dimension), None),
            }
        }
        if self.hooks.as_ref().is_none_or(|hooks| hooks.value) {
            self.ceiling.hold(Privilege::Any(Dimension::Commands), None);
        }
        for privilege in self.own_tools(extensions).into_iter().chain(self.mcp_tools()) {
            self.ceiling.hold(privilege, None);
        }
        self
    }

    /// The tools that belong to no MCP server.
    fn own_tools(&self, extensions: &Extensions) -> Vec<Privilege> {
        let is_allowed = |capability: &Capability| {
            self.allow_lists(capability.name()) || (*capability == Capability::Mcp && self.allow_lists(mcp::EVERY_TOOL))
        };
        let capabilities = Capability::ALL.into_iter().filter(is_allowed).chain([Capability::None]);
        let named = self.allowed().filter_map(|name| match ToolName::of(name, extensions) {
            ToolName::Known { name, tool } => Some(Privilege::tool(name, tool.can)),
            ToolName::Configured(capability) => Some(Privilege::tool(name, capability)),
            ToolName::Mcp(_) | ToolName::Unknown => None,
        });
        capabilities.map(Privilege::Capability).chain(named).collect()
    }

    /// Naming a server allows its tools, unless `allow` picks among MCP tools itself.
    fn mcp_tools(&self) -> Vec<Privilege> {
        let allows_class = self.allow_lists(Capability::Mcp.name());
        if self.allowed().any(|name| name == mcp::EVERY_TOOL) || (allows_class && self.allows_server("*")) {
            return vec![Privilege::tool(mcp::EVERY_TOOL, Capability::Mcp)];
        }
        let picked: Vec<_> = self.allowed().filter_map(|name| Some((name, mcp::Entry::parse(name)?.server))).collect();
        if allows_class || picked.is_empty() {
            let servers: &[Pattern] = self.mcp_servers.as_ref().map_or(&[], |servers| &servers.value);
            return servers.iter().cloned().map(Privilege::ServerTools).collect();
        }
        let permitted = picked.into_iter().filter(|(_, server)| self.allows_server(server));
        permitted.map(|(name, _)| Privilege::tool(name, Capability::Mcp)).collect()
    }

    fn allowed(&self) -> impl Iterator<Item = &str> {
        self.allow.iter().flat_map(|allow| &allow.value).map(String::as_str)
    }

    fn allow_lists(&self, name: &str) -> bool {
        self.allow.is_none() || self.allowed().any(|allowed| allowed == name)
    }

    fn allows_server(&self, name: &str) -> bool {
        self.allows(Privilege::Server { name: name.to_owned(), identity: String::new() })
    }
}

fn span_of<T>(key: &Option<Spanned<T>>) -> Option<&Span> {
    key.as_ref().map(|key| &key.span)
}
