use std::path::{Path, PathBuf};

use super::{Change, Status};
use crate::host::{Agent, Capability, Cause};
use crate::privilege::{Privilege, Privileges, Source, exceeds};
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
    pub cause: ToolCause,
    pub span: Span,
}

/// What one side has that makes the difference.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ToolCause {
    Granted(Cause),
    Disallowed,
    DeniedInSettings,
}

impl AgentChange {
    /// `None` if nothing that matters to privilege differs.
    pub(super) fn between(before: Option<&Agent>, after: Option<&Agent>, project: Option<&Path>) -> Option<Self> {
        let agent = after.or(before)?;
        let [old, new] = [before, after].map(|side| side.map(|agent| agent.tools.capabilities()).unwrap_or_default());
        let held = before.map_or_else(Privileges::of_blank_agent, Privileges::of_agent);
        let holds = after.map(Privileges::of_agent).unwrap_or_default();
        let change = Self {
            id: agent.id().to_owned(),
            project: project.map(Path::to_owned),
            path: agent.definition.path().map(Path::to_owned),
            status: Status::of(before.is_some(), after.is_some()),
            tools_gained: tools_past(&holds, &held, before),
            tools_lost: tools_past(&held, &holds, after),
            capabilities_gained: new.difference(&old).copied().collect(),
            capabilities_lost: old.difference(&new).copied().collect(),
            changes: match (before, after) {
                (_, None) => Vec::new(),
                (Some(_), _) => Change::between(&held, &holds),
                (None, _) => {
                    Change::between(&held, &holds).into_iter().map(|change| Change { before: None, ..change }).collect()
                }
            },
        };
        let is_same = change.tools_gained.is_empty() && change.tools_lost.is_empty() && change.changes.is_empty();
        (change.status != Status::Changed || !is_same).then_some(change)
    }

    pub fn widens(&self) -> bool {
        self.tools_gained.iter().any(|gain| gain.capability != Capability::None)
            || self.changes.iter().any(|change| change.widens)
    }
}

/// The tools of `holder` that `other`, which are those of `agent`, lack.
fn tools_past(holder: &Privileges, other: &Privileges, agent: Option<&Agent>) -> Vec<ToolChange> {
    let changes = exceeds(holder, other).into_iter().filter_map(|excess| {
        let (Privilege::Tool { name, capability }, Source::Tools(cause)) =
            (&excess.held.privilege, &excess.held.source)
        else {
            return None;
        };
        let (cause, span) = match agent.and_then(|agent| agent.tools.removed.get(name.as_str())) {
            Some(denial) if denial.in_settings => (ToolCause::DeniedInSettings, denial.span),
            Some(denial) => (ToolCause::Disallowed, denial.span),
            None => (ToolCause::Granted(*cause), excess.held.span.as_ref()?),
        };
        Some(ToolChange { tool: name.clone(), capability: *capability, cause, span: span.clone() })
    });
    changes.collect()
}
