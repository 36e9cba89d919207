use glob::Pattern;

use super::role::span_of;
use super::{Reach, Role};
use crate::host::{Agent, Capability, Cause, Grant, mcp, model_name};
use crate::source::{Span, Spanned};

/// One way in which an agent goes past its role.
pub struct Excess<'a> {
    pub breach: Breach<'a>,
    /// The tools, or the one value, at fault.
    pub items: Vec<String>,
    pub granted_at: &'a Span,
    pub forbidden_at: &'a Span,
}

pub enum Breach<'a> {
    Tools(Cause),
    /// Tools that it reaches by launching this agent, which holds the first of them there.
    Reach {
        through: &'a str,
        held_at: &'a Span,
    },
    Model,
    Memory,
    PermissionMode,
    Hooks,
    ServerCommand,
    Server,
}

impl Role {
    /// `reach` is asked for only if the agent may launch others.
    pub fn excesses<'a>(&'a self, agent: &'a Agent, reach: impl FnOnce() -> Option<&'a Reach>) -> Vec<Excess<'a>> {
        let mut excesses = self.excess_tools(agent);
        let may_spawn = |(name, grant): (&&str, &Grant)| {
            grant.capability == Capability::Spawn && self.forbids_tool(name, grant.capability).is_none()
        };
        if agent.tools.granted.iter().any(may_spawn) {
            excesses.extend(reach().and_then(|reach| self.excess_reach(agent, reach)));
        }
        let definition = agent.definition;
        let mut add = |breach, item: &str, granted_at: Option<&'a Span>, forbidden_at: Option<&'a Span>| {
            let granted_at = granted_at.unwrap_or(&definition.anchor);
            excesses.extend(forbidden_at.map(|forbidden_at| Excess {
                breach,
                items: vec![item.into()],
                granted_at,
                forbidden_at,
            }));
        };
        let (model, mode, memory) = (&agent.model.name, agent.permission_mode(), agent.memory_name());
        let model_span = span_of(&definition.model);
        add(Breach::Model, model, model_span, self.forbids_model(model));
        add(Breach::Memory, memory, agent.memory.map(|own| &own.span), unlisted(&self.memory, memory));
        add(Breach::PermissionMode, mode, span_of(&definition.permission_mode), unlisted(&self.permission_modes, mode));

        let no_commands = self.hooks.as_ref().filter(|hooks| !hooks.value).map(|hooks| &hooks.span);
        for group in definition.hooks.groups.iter().filter(|group| !group.handlers.is_empty()) {
            add(Breach::Hooks, &group.event.value, Some(&group.event.span), no_commands);
        }
        for server in &definition.servers {
            match self.forbids_server(&server.name) {
                None if server.runs_a_command() => {
                    add(Breach::ServerCommand, &server.name, Some(&server.span), no_commands)
                }
                forbidden_at => add(Breach::Server, &server.name, Some(&server.span), forbidden_at),
            }
        }
        excesses
    }

    /// One excess for each line that grants.
    fn excess_tools<'a>(&'a self, agent: &'a Agent) -> Vec<Excess<'a>> {
        let mut excesses: Vec<Excess> = Vec::new();
        for (name, grant) in agent.tools.with_inherited_mcp() {
            let Some(forbidden_at) = self.forbids_tool(name, grant.capability) else { continue };
            let shared =
                (grant.cause != Cause::Listed).then(|| excesses.iter_mut().find(|own| own.granted_at == grant.span));
            match shared.flatten() {
                Some(excess) => excess.items.push(name.to_owned()),
                None => {
                    let (breach, items) = (Breach::Tools(grant.cause), vec![name.to_owned()]);
                    excesses.push(Excess { breach, items, granted_at: grant.span, forbidden_at });
                }
            }
        }
        excesses
    }

    fn excess_reach<'a>(&'a self, agent: &'a Agent, reach: &'a Reach) -> Option<Excess<'a>> {
        let beyond = reach.0.iter().filter(|(name, _)| !agent.tools.holds(name));
        let forbidden: Vec<_> =
            beyond.filter_map(|(name, own)| Some((name, own, self.forbids_tool(name, own.capability)?))).collect();
        let &(_, first, forbidden_at) = forbidden.first()?;
        Some(Excess {
            breach: Breach::Reach { through: &first.through, held_at: &first.span },
            items: forbidden.iter().map(|(name, ..)| name.to_string()).collect(),
            granted_at: agent.tools.spawning()?.span,
            forbidden_at,
        })
    }

    /// The key that forbids a tool, if one does.
    pub fn forbids_tool(&self, name: &str, capability: Capability) -> Option<&Span> {
        let allowed = self.allow.as_ref().map_or(&[][..], |allow| &allow.value);
        let lists = |name: &str| allowed.iter().any(|own| own == name);
        let by_allow = span_of(&self.allow).filter(|_| !lists(name) && !lists(capability.name()));
        match mcp::Entry::parse(name) {
            _ if capability == Capability::None => None,
            _ if capability == Capability::Mcp && lists(mcp::EVERY_TOOL) => None,
            None if name == mcp::EVERY_TOOL => by_allow.or_else(|| self.forbids_server("*")),
            None => by_allow,
            Some(entry) => {
                // Naming a server allows its tools, unless `allow` picks among MCP tools itself.
                let picks_tools = allowed.iter().any(|own| mcp::Entry::parse(own).is_some());
                let is_allowed =
                    entry.covering_names().any(|own| lists(&own)) || (self.mcp_servers.is_some() && !picks_tools);
                self.forbids_server(entry.server).or(by_allow.filter(|_| !is_allowed))
            }
        }
    }

    fn forbids_server(&self, server: &str) -> Option<&Span> {
        let spelled = mcp::spelled_in_tools(server, None);
        let matches = |pattern: &Pattern| {
            pattern.matches(server) || (server != "*" && mcp::spelled_in_tools(pattern.as_str(), None) == spelled)
        };
        span_of(&self.mcp_servers).filter(|_| !self.mcp_servers.iter().flat_map(|own| &own.value).any(matches))
    }

    /// An alias allows every id of its family.
    fn forbids_model(&self, model: &str) -> Option<&Span> {
        let matches = |pattern: &Pattern| pattern.matches(model) || model_name::family(model) == Some(pattern.as_str());
        span_of(&self.models).filter(|_| !self.models.iter().flat_map(|own| &own.value).any(matches))
    }
}

fn unlisted<'a>(key: &'a Option<Spanned<Vec<String>>>, value: &str) -> Option<&'a Span> {
    key.as_ref().filter(|key| !key.value.iter().any(|own| own == value)).map(|key| &key.span)
}
