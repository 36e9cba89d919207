//! What one agent or skill gained and lost.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::witness::{Cast, candidates};
use super::{Change, Status, Witness};
use crate::host::permissions::Actor;
use crate::host::{Capability, Cause, Document, Skill};
use crate::privilege::{Excess, Privilege, Privileges, Source, exceeds};
use crate::source::Span;
use crate::text::masked;

pub struct ActorChange {
    /// An agent's id, or `/skill`.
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
    /// A tool, or under the guard a part of one.
    pub tool: String,
    pub capability: Capability,
    pub cause: ToolCause,
    pub span: Span,
    /// Whether holding it lets the agent do more.
    pub is_power: bool,
    pub witness: Option<Witness>,
}

/// What one side has that makes the difference.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ToolCause {
    Granted(Cause),
    Disallowed,
    DeniedInSettings,
}

impl ActorChange {
    /// One in which nothing differs yet.
    pub(super) fn new(id: String, document: &Document, project: Option<PathBuf>, status: Status) -> Self {
        Self {
            id,
            project,
            path: document.path().map(PathBuf::from),
            status,
            tools_gained: Vec::new(),
            tools_lost: Vec::new(),
            capabilities_gained: Vec::new(),
            capabilities_lost: Vec::new(),
            changes: Vec::new(),
        }
    }

    /// Fills in the differences of an actor that is still there.
    pub(super) fn compare(&mut self, cast: &Cast, [held, holds]: [&Privileges; 2]) {
        let (gains, losses) = (exceeds(holds, held), exceeds(held, holds));
        let witness = |excess: &Excess| Witness::first(cast, &candidates(excess, cast.1.session));
        let mut witnessed = BTreeSet::new();
        for excess in &gains {
            let Some(mut gain) = ToolChange::of(excess, cast.0.as_ref()) else { continue };
            gain.is_power |= gain.tool.starts_with("Skill") && cast.1.session.skills().any(Skill::is_privileged);
            // One witness for each line that grants tools.
            if gain.is_power && !witnessed.contains(&gain.span.range.start) {
                gain.witness = witness(excess).inspect(|_| _ = witnessed.insert(gain.span.range.start));
            }
            self.tools_gained.push(gain);
        }
        self.tools_lost = losses.iter().filter_map(|excess| ToolChange::of(excess, Some(&cast.1))).collect();
        self.set_capabilities(held, holds);
        self.changes = Change::of_excesses([held, holds], [&losses, &gains], witness);
        if self.status == Status::Added {
            self.changes.retain(|change| change.after.is_some());
            self.changes.iter_mut().for_each(|change| change.before = None);
        }
    }

    pub(super) fn lose_all(&mut self, held: &Privileges) {
        let nothing = Privileges::default();
        self.tools_lost = exceeds(held, &nothing).iter().filter_map(|excess| ToolChange::of(excess, None)).collect();
        self.set_capabilities(held, &nothing);
    }

    pub(super) fn is_news(&self) -> bool {
        self.status != Status::Changed
            || !(self.tools_gained.is_empty() && self.tools_lost.is_empty() && self.changes.is_empty())
    }

    pub fn widens(&self) -> bool {
        self.tools_gained.iter().any(|gain| gain.is_power) || self.changes.iter().any(|change| change.widens)
    }

    fn set_capabilities(&mut self, held: &Privileges, holds: &Privileges) {
        let [old, new] = [held, holds].map(|privileges| -> BTreeSet<_> {
            let capabilities = privileges.held.iter().filter_map(|held| held.privilege.capability());
            capabilities.filter(|capability| *capability != Capability::None).collect()
        });
        self.capabilities_gained = new.difference(&old).copied().collect();
        self.capabilities_lost = old.difference(&new).copied().collect();
    }
}

impl ToolChange {
    /// `None` unless the excess is a tool. `lacking` is the actor on the side that does not have it.
    fn of(excess: &Excess, lacking: Option<&Actor>) -> Option<Self> {
        let (privilege, Source::Tools(cause)) = (&excess.held.privilege, &excess.held.source) else { return None };
        let (Privilege::Tool { name, capability } | Privilege::Part { tool: name, capability, .. }) = privilege else {
            return None;
        };
        let (cause, span) = match lacking.and_then(|actor| actor.agent.as_ref()?.tools.removed.get(name.as_str())) {
            Some(denial) if denial.in_settings => (ToolCause::DeniedInSettings, denial.span),
            Some(denial) => (ToolCause::Disallowed, denial.span),
            None => (ToolCause::Granted(*cause), excess.held.span.as_ref()?),
        };
        let tool = match privilege {
            Privilege::Part { rule, .. } => {
                masked(&format!("{name}({})", rule.specifier().unwrap_or_default())).into_owned()
            }
            _ => name.clone(),
        };
        Some(Self {
            tool,
            capability: *capability,
            cause,
            span: span.clone(),
            is_power: privilege.is_power(),
            witness: None,
        })
    }
}
