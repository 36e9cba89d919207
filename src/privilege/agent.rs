//! What an agent holds.

use super::{Held, Privilege, Privileges, Reach, Source};
use crate::host::{Agent, CATALOG, DEFAULT_MODE, Hooks, mcp, model_name};

impl Privileges {
    /// Those of an agent that sets nothing, less its tools.
    pub fn of_blank_agent() -> Self {
        let mut privileges = Self::default();
        let model = Privilege::Model(model_name::INHERIT.to_owned());
        for privilege in [Privilege::Launch(true), model, Privilege::Memory(None), Privilege::Mode(DEFAULT_MODE)] {
            privileges.hold(privilege, None);
        }
        privileges
    }

    pub fn of_agent(agent: &Agent) -> Self {
        let definition = agent.definition;
        let mut privileges = Self::default();
        for (name, grant) in agent.tools.with_inherited_mcp() {
            let privilege = Privilege::tool(name, grant.capability);
            privileges.held.push(Held {
                privilege,
                source: Source::Tools(grant.cause),
                span: Some(grant.span.clone()),
            });
        }
        privileges.hold(Privilege::Launch(agent.launches()), agent.blocked_by);
        privileges.hold(Privilege::Model(agent.model.name.clone()), agent.model.span.as_ref());
        privileges.hold(Privilege::Memory(agent.memory_scope()), agent.memory.map(|memory| &memory.span));
        privileges
            .hold(Privilege::Mode(agent.permission_mode()), definition.permission_mode.as_ref().map(|mode| &mode.span));
        privileges.add_hooks(&definition.hooks);
        for server in &definition.servers {
            let identity = server.definition.as_ref().map(|node| node.to_json().to_string()).unwrap_or_default();
            privileges.hold(Privilege::Server { name: server.name.clone(), identity }, Some(&server.span));
            if server.runs_a_command() {
                privileges.hold(Privilege::ServerCommand { name: server.name.clone() }, Some(&server.span));
            }
        }
        let denied = definition.denied.iter().filter(|list| list.wildcard().is_none()).flat_map(|list| &list.entries);
        for entry in denied.filter(|entry| mcp::Entry::parse(entry.name()).is_some()) {
            privileges.limit(Privilege::DeniedTool { name: entry.name().to_owned() }, Some(&entry.span));
        }
        privileges
    }

    /// Adds the tools that the agent does not hold, but can use by starting another.
    pub fn add_reach(&mut self, agent: &Agent, reach: &Reach) {
        let launcher = agent.tools.spawning().map(|grant| grant.span);
        for (name, reached) in reach.0.iter().filter(|(name, _)| !agent.tools.holds(name)) {
            let source = Source::Reached { through: reached.through.clone(), held_at: reached.span.clone() };
            self.held.push(Held {
                privilege: Privilege::tool(name, reached.capability),
                source,
                span: launcher.cloned(),
            });
        }
    }

    /// A hook runs code, and one that can stop a call is a limit as well.
    fn add_hooks(&mut self, hooks: &Hooks) {
        for group in &hooks.groups {
            let matcher = group.filter().map_or("", |matcher| &matcher.value);
            for handler in &group.handlers {
                let hook = Privilege::Hook {
                    event: group.event.value.clone(),
                    identity: format!("{matcher} {}", handler.identity),
                };
                if CATALOG.hooks.guards.contains(&group.event.value) {
                    self.limit(hook.clone(), Some(&group.event.span));
                }
                self.hold(hook, Some(&group.event.span));
            }
        }
    }
}
