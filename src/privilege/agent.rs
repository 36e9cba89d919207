//! What an agent holds.

use foldhash::HashSet;

use super::{AutoCommand, Dimension, Held, HeldTools, Privilege, Privileges, RuleKey, Source};
use crate::host::hooks::guard;
use crate::host::mcp::Server;
use crate::host::permissions::PermissionRule;
use crate::host::permissions::{Parts, Place};
use crate::host::{Agent, CATALOG, DEFAULT_MODE, Hooks, mcp, model_name};
use crate::host::{SETTING_KEYS, SettingEffect};
use crate::source::Span;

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

    /// Those of a main session that runs as no agent.
    pub fn of_plain_session() -> Self {
        let mut privileges = Self::of_blank_agent();
        privileges.hold(Privilege::Any(Dimension::Tools), None);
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
        privileges.add_servers(&definition.servers);
        if let Some(isolation) = definition.text("isolation").filter(|isolation| isolation.value == "worktree") {
            privileges.limit(Privilege::Isolation, Some(&isolation.span));
        }
        let denied = definition.denied.iter().filter(|list| list.wildcard().is_none()).flat_map(|list| &list.entries);
        for entry in denied.filter(|entry| mcp::Entry::parse(entry.name()).is_some()) {
            privileges.limit(Privilege::DeniedTool { name: entry.name().to_owned() }, Some(&entry.span));
        }
        privileges
    }

    /// Puts its parts in place of each tool that `is_enforced` picks.
    pub fn narrow_to(&mut self, parts: &Parts, place: &Place, is_enforced: impl Fn(&str) -> bool) {
        for held in std::mem::take(&mut self.held) {
            match (&held.privilege, parts.get(held.privilege.name())) {
                (Privilege::Tool { name, capability }, Some(rules)) if is_enforced(name) => {
                    self.held.extend(rules.iter().map(|rule| Held {
                        privilege: Privilege::Part {
                            tool: name.clone(),
                            capability: *capability,
                            rule: RuleKey::new(rule),
                        },
                        source: held.source.clone(),
                        span: Some(rule.span.clone()),
                    }));
                }
                _ => self.held.push(held),
            }
        }
        self.add_named_scripts(parts.0.values().flatten().map(|rule| &**rule as &PermissionRule));
        self.place = Some(place.clone());
    }

    /// Adds the tools that the agent does not hold, but can use by starting another.
    pub fn add_reach(&mut self, agent: &Agent, launcher: &Span, reach: &HeldTools) {
        let whole: HashSet<_> = self.held.iter().map(|held| held.privilege.clone()).collect();
        // The guard holds another agent to that agent's list, so a part of a tool is no bound on it.
        let lacks = |name: &str, capability| {
            !whole.contains(&Privilege::tool(name, capability))
                && (agent.tools.granted.contains_key(name) || !agent.tools.holds(name))
        };
        for (name, reached) in reach.0.iter().filter(|(name, reached)| lacks(name, reached.capability)) {
            let source = Source::Reached { through: reached.through.clone(), held_at: reached.span.clone() };
            self.held.push(Held {
                privilege: Privilege::tool(name, reached.capability),
                source,
                span: Some(launcher.clone()),
            });
        }
    }

    /// A hook runs code, and one that can stop a call is a limit as well.
    pub fn add_hooks(&mut self, hooks: &Hooks) {
        hooks.unknown.iter().for_each(|event| self.add_unmodelled(event));
        for (group, handler) in hooks.handlers() {
            let span = Some(&group.event.span);
            if guard::is_guard(handler) && (guard::sees_all(group) || group.event.value == guard::SKILL_EVENT) {
                let part = |key: &str| {
                    let shown = "the guard".to_owned();
                    Privilege::Setting {
                        key: key.to_owned(),
                        effect: SettingEffect::Limits,
                        identity: shown.clone(),
                        shown,
                    }
                };
                self.limit(if guard::sees_all(group) { Privilege::Guard } else { part(guard::SKILL_EVENT) }, span);
                if guard::sees_all(group) && handler.blocks_on_failure {
                    self.limit(part("onFailure"), span);
                }
                continue;
            }
            // A hook that asks a model has no other use than to refuse.
            let is_limit = CATALOG.hooks.guards.contains(&group.event.value) || handler.target().is_none();
            let words = handler.command.iter().chain(handler.arguments.iter().flatten());
            let run = AutoCommand { texts: words.map(|word| word.value.clone()).collect(), is_limit };
            let mut matchers: Vec<_> = group.matched_names().iter().map(|name| Some(name.value.to_owned())).collect();
            if matchers.is_empty() {
                matchers.push(group.filter().map(|matcher| matcher.value.clone()));
            }
            for matcher in matchers {
                let hook = Privilege::Hook {
                    event: group.event.value.clone(),
                    matcher,
                    identity: handler.identity.clone(),
                    target: handler.target(),
                };
                if is_limit {
                    self.limit(hook.clone(), span);
                } else if SETTING_KEYS.prompt_guards.contains(&group.event.value.as_str()) {
                    self.prompt_hooks.push((
                        run.clone(),
                        Held { privilege: hook.clone(), source: Source::Written, span: span.cloned() },
                    ));
                }
                self.hold(hook, span);
            }
            self.runs.push(run);
        }
    }

    pub fn add_servers(&mut self, servers: &[Server]) {
        for server in servers {
            let identity = server.definition.as_ref().map(|node| node.identity(&["description"])).unwrap_or_default();
            self.hold(
                Privilege::Server { name: server.name.clone(), identity, target: server.target() },
                Some(&server.span),
            );
            if server.runs_a_command() {
                self.hold(Privilege::ServerCommand { name: server.name.clone() }, Some(&server.span));
            }
            self.runs.extend(server.definition.iter().map(AutoCommand::of));
        }
    }
}
