use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::{Change, Status};
use crate::host::{Agent, CATALOG, Capability, Cause, DEFAULT_MODE};
use crate::source::Span;

pub struct AgentChange {
    pub id: String,
    /// The folder that Claude Code starts in. `None` for a plugin.
    pub project: Option<PathBuf>,
    pub path: Option<PathBuf>,
    pub status: Status,
    pub tools_gained: Vec<ToolChange>,
    pub tools_lost: Vec<ToolChange>,
    pub capabilities_gained: Vec<Capability>,
    pub capabilities_lost: Vec<Capability>,
    pub changes: Vec<Change>,
}

pub struct ToolChange {
    pub tool: String,
    pub capability: Capability,
    pub cause: &'static str,
    pub span: Span,
}

impl AgentChange {
    /// `None` if nothing that matters to privilege differs.
    pub(super) fn between(before: Option<&Agent>, after: Option<&Agent>, project: Option<&Path>) -> Option<Self> {
        let agent = after.or(before)?;
        let [old, new] = [before, after].map(|side| side.map(|agent| agent.tools.capabilities()).unwrap_or_default());
        let change = Self {
            id: agent.id().to_owned(),
            project: project.map(Path::to_owned),
            path: agent.definition.path().map(Path::to_owned),
            status: Status::of(before.is_some(), after.is_some()),
            tools_gained: only_in(after, before, GAINED),
            tools_lost: only_in(before, after, LOST),
            capabilities_gained: new.difference(&old).copied().collect(),
            capabilities_lost: old.difference(&new).copied().collect(),
            changes: after.map(|after| field_changes(before, after)).unwrap_or_default(),
        };
        let is_same = change.tools_gained.is_empty() && change.tools_lost.is_empty() && change.changes.is_empty();
        (change.status != Status::Changed || !is_same).then_some(change)
    }

    pub fn widens(&self) -> bool {
        self.tools_gained.iter().any(|gain| gain.capability != Capability::None)
            || self.changes.iter().any(|change| change.widens)
    }
}

/// How to name the cause of a difference.
struct Wording {
    listed: &'static str,
    inherited: &'static str,
    memory: &'static str,
    disallowed: &'static str,
    denied: &'static str,
}

const GAINED: Wording = Wording {
    listed: "listed in `tools`",
    inherited: "inherited, for lack of a list",
    memory: "added by `memory`",
    disallowed: "no longer in `disallowedTools`",
    denied: "no longer denied in settings",
};
const LOST: Wording = Wording {
    listed: "no longer listed",
    inherited: "no longer inherited",
    memory: "no longer added by `memory`",
    disallowed: "now in `disallowedTools`",
    denied: "now denied in settings",
};

fn only_in(holder: Option<&Agent>, other: Option<&Agent>, wording: Wording) -> Vec<ToolChange> {
    let held = holder.iter().flat_map(|holder| holder.tools.with_inherited_mcp());
    let changes = held.filter(|(name, _)| !other.is_some_and(|other| other.tools.holds(name))).map(|(name, grant)| {
        let (cause, span) = match (other.and_then(|other| other.tools.removed.get(name)), grant.cause) {
            (Some(denial), _) => (if denial.in_settings { wording.denied } else { wording.disallowed }, denial.span),
            (None, Cause::Listed) => (wording.listed, grant.span),
            (None, Cause::Inherited) => (wording.inherited, grant.span),
            (None, Cause::Memory) => (wording.memory, grant.span),
        };
        ToolChange { tool: name.to_owned(), capability: grant.capability, cause, span: span.clone() }
    });
    changes.collect()
}

/// A new agent is compared with one that sets nothing.
fn field_changes(before: Option<&Agent>, after: &Agent) -> Vec<Change> {
    let mut changes = Vec::new();
    let mut compare = |subject: &str, default: &str, read: &dyn Fn(&Agent) -> (String, Option<Span>), widens: bool| {
        let (old, old_span) = before.map_or((default.to_owned(), None), read);
        let (new, new_span) = read(after);
        if old != new {
            let before = before.map(|_| old);
            changes.push(Change {
                subject: subject.to_owned(),
                before,
                after: Some(new),
                span: new_span.or(old_span),
                widens,
            });
        }
    };
    let rank = |mode| CATALOG.permission_modes.rank(mode);
    compare(
        "launches",
        "yes",
        &|agent| (if agent.launches() { "yes" } else { "no" }.into(), agent.blocked_by.cloned()),
        after.launches(),
    );
    compare("model", "inherit", &|agent| (agent.model.name.clone(), agent.model.span.clone()), false);
    compare(
        "memory",
        "none",
        &|agent| (agent.memory_name().into(), agent.memory.map(|memory| memory.span.clone())),
        after.memory_scope() > before.and_then(Agent::memory_scope),
    );
    compare(
        "permission mode",
        DEFAULT_MODE,
        &|agent| {
            (agent.permission_mode().into(), agent.definition.permission_mode.as_ref().map(|mode| mode.span.clone()))
        },
        rank(after.permission_mode()) > rank(before.map_or(DEFAULT_MODE, Agent::permission_mode)),
    );
    let sides = [before, Some(after)];
    let is_guard = |event: &str| CATALOG.hooks.guards.iter().any(|guard| guard == event);
    changes.extend(member_changes("hook", sides.map(|side| side.map(hooks).unwrap_or_default()), is_guard));
    changes.extend(member_changes("MCP server", sides.map(|side| side.map(servers).unwrap_or_default()), |_| false));
    changes.extend(before.map(|before| denied_mcp_changes(before, after)).unwrap_or_default());
    changes
}

/// A name, with what it is defined as and where. The definitions may hold secrets, so they are compared, never shown.
type Members = BTreeMap<String, (BTreeSet<String>, Span)>;

fn hooks(agent: &Agent) -> Members {
    let mut members = Members::new();
    for group in &agent.definition.hooks.groups {
        let matcher = group.filter().map_or("", |matcher| &matcher.value);
        let (handlers, _) =
            members.entry(group.event.value.clone()).or_insert_with(|| (BTreeSet::new(), group.event.span.clone()));
        handlers.extend(group.handlers.iter().map(|handler| format!("{matcher} {}", handler.identity)));
    }
    members
}

fn servers(agent: &Agent) -> Members {
    let servers = agent.definition.servers.iter().map(|server| {
        let definition = server.definition.iter().map(|node| node.to_json().to_string()).collect();
        (server.name.clone(), (definition, server.span.clone()))
    });
    servers.collect()
}

/// A new or altered member can run something new, and a lost guard no longer stops anything.
fn member_changes(subject: &str, [before, after]: [Members; 2], is_guard: impl Fn(&str) -> bool) -> Vec<Change> {
    let names: BTreeSet<_> = before.keys().chain(after.keys()).collect();
    let changes = names.into_iter().filter_map(|name| {
        let (old, new) = (before.get(name), after.get(name));
        let is_new = new.is_some_and(|(new, _)| old.is_none_or(|(old, _)| !new.is_subset(old)));
        (old.map(|(old, _)| old) != new.map(|(new, _)| new)).then(|| Change {
            subject: subject.to_owned(),
            before: old.map(|_| name.clone()),
            after: new.map(|_| name.clone()),
            span: new.or(old).map(|(_, span)| span.clone()),
            widens: is_new || is_guard(name),
        })
    });
    changes.collect()
}

/// MCP tools that come by inheritance or by server have no names here, so their denials are compared instead.
fn denied_mcp_changes(before: &Agent, after: &Agent) -> Vec<Change> {
    let denied = |agent: &Agent| {
        let entries =
            agent.definition.denied.iter().filter(|list| list.wildcard().is_none()).flat_map(|list| &list.entries);
        let unnamed = entries.filter(|entry| {
            entry.text.starts_with("mcp__") && after.tools.holds(entry.name()) && before.tools.holds(entry.name())
        });
        unnamed.map(|entry| (entry.text.clone(), entry.span.clone())).collect()
    };
    Change::of_sets("denied MCP tool", [denied(before), denied(after)], Status::Removed)
}
