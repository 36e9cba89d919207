//! What the guard holds an agent to. Unlike Claude Code's own verdict, this errs towards refusing.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::PermissionRule;
use crate::host::{Agent, CATALOG, Capability, Cause, Document, Fate, mcp, tool_name};
use crate::source::Span;

/// An agent's own list, or its role.
pub trait Bounds: Sync {
    fn extent(&self, tool: &str) -> Extent;
    fn span(&self) -> Option<&Span>;
}

/// A team's roles.
pub trait Roles: Send + Sync {
    fn of(&self, agent: &Document) -> Option<&dyn Bounds>;
}

/// How much of one tool is allowed.
#[derive(Clone)]
pub enum Extent {
    Whole,
    /// With no part, none of it is.
    Parts(Vec<Arc<PermissionRule>>),
}

/// The tools that an agent's `tools` names only in part, each with those parts.
pub struct Parts(pub BTreeMap<String, Vec<Arc<PermissionRule>>>);

impl Parts {
    pub const NONE: &Self = &Self(BTreeMap::new());

    pub fn of(agent: &Agent) -> Self {
        let (mut parts, mut whole) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for (entry, _) in agent.tools.fates.iter().filter(|(_, fate)| matches!(fate, Fate::Granted | Fate::Repeated)) {
            let tool = tool_name::canonical(entry.name());
            match entry.specifier() {
                Some(_) => parts.entry(tool).or_default().extend(PermissionRule::parts(entry)),
                None => whole.push(tool),
            }
        }
        parts.values().for_each(|rules| PermissionRule::link_negations(rules));
        whole.iter().for_each(|tool| _ = parts.remove(tool));
        let of_capability =
            |capability| agent.tools.granted.iter().filter(move |(_, grant)| grant.capability == capability);
        // A tool that `memory` adds writes where the listed ones do.
        let (by_memory, listed): (Vec<_>, Vec<_>) =
            of_capability(Capability::Write).partition(|(_, grant)| grant.cause == Cause::Memory);
        let listed: Vec<_> =
            listed.into_iter().filter(|(tool, _)| CATALOG.memory.tools.iter().any(|added| added == *tool)).collect();
        if let Some(shared) = listed.iter().map(|(tool, _)| parts.get(*tool).cloned()).collect::<Option<Vec<_>>>() {
            parts.extend(by_memory.into_iter().map(|(tool, _)| (*tool, shared.concat())));
        }
        // Another shell is no way round the patterns for Bash.
        if let Some(patterns) = parts.get("Bash").cloned() {
            for (tool, _) in of_capability(Capability::Shell) {
                parts.entry(*tool).or_insert_with(|| if *tool == "PowerShell" { Vec::new() } else { patterns.clone() });
            }
        }
        Self(parts.into_iter().map(|(tool, rules)| (tool.to_owned(), rules)).collect())
    }

    pub fn get(&self, tool: &str) -> Option<&[Arc<PermissionRule>]> {
        self.0.get(tool).map(Vec::as_slice)
    }
}

impl Bounds for Agent<'_> {
    fn extent(&self, tool: &str) -> Extent {
        let tools = &self.tools;
        let has_power =
            tool.starts_with(mcp::PREFIX) || CATALOG.tool(tool).is_some_and(|(_, tool)| tool.can != Capability::None);
        let is_inherited = tools.inherited_at.is_some() && !tools.removed.contains_key(tool);
        match self.listed_parts().get(tool) {
            Some(parts) => Extent::Parts(parts.to_vec()),
            None if !has_power || is_inherited || tools.holds(tool) || self.names_server_of(tool) => Extent::Whole,
            None => Extent::Parts(Vec::new()),
        }
    }

    fn span(&self) -> Option<&Span> {
        self.definition.tools.as_ref().map(|list| &list.value)
    }
}
