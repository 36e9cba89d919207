//! A role's keys as privileges, and the key that stands in the way of another.

use glob::Pattern;

use super::Role;
use super::role::parts_of;
use crate::host::{CATALOG, Capability, mcp};
use crate::privilege::{Dimension, Privilege, Privileges, RuleKey, exceeds};
use crate::source::{Span, Spanned};

impl Role {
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
    pub(super) fn with_ceiling(mut self) -> Self {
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
        for privilege in self.own_tools().into_iter().chain(self.parts()).chain(self.mcp_tools()) {
            self.ceiling.hold(privilege, None);
        }
        self
    }

    /// The tools that belong to no MCP server.
    fn own_tools(&self) -> Vec<Privilege> {
        let is_allowed = |capability: &Capability| {
            self.allow_lists(capability.name()) || (*capability == Capability::Mcp && self.allow_lists(mcp::EVERY_TOOL))
        };
        let capabilities = Capability::ALL.into_iter().filter(is_allowed).chain([Capability::None]);
        let built_in =
            self.allowed().filter(|name| !name.starts_with(mcp::PREFIX) || self.extensions.tools.contains_key(*name));
        let named = built_in.filter_map(|name| Some(Privilege::tool(name, self.extensions.capability_of(name)?)));
        capabilities.map(Privilege::Capability).chain(named).collect()
    }

    /// As in a permission rule, a path is for every tool that reads or writes, and a command for Monitor too.
    fn parts(&self) -> Vec<Privilege> {
        let mut parts = Vec::new();
        for rule in self.allowed().filter(|entry| entry.contains('(')).flat_map(parts_of) {
            let Some((named, known)) = CATALOG.tool(&rule.tool) else { continue };
            let is_alike = |name: &str| match known.can {
                Capability::Read | Capability::Write => true,
                Capability::Shell => name == named || (named == "Bash" && name != "PowerShell"),
                _ => name == named,
            };
            let tools = CATALOG.tools.iter().filter(|(name, tool)| tool.can == known.can && is_alike(name));
            parts.extend(tools.map(|(name, _)| Privilege::Part {
                tool: name.clone(),
                capability: known.can,
                rule: RuleKey::new(&rule),
            }));
        }
        parts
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
        self.allows(Privilege::Server { name: name.to_owned(), identity: String::new(), target: String::new() })
    }
}

fn span_of<T>(key: &Option<Spanned<T>>) -> Option<&Span> {
    key.as_ref().map(|key| &key.span)
}
