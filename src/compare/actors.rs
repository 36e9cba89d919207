//! What one agent or skill gained and lost.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::widening::{SideState, widens};
use super::witness::{Counterparts, candidates};
use super::{Change, Status, Widening, Witness};
use super::{Rank, Risk};
use crate::host::permissions::Actor;
use crate::host::{Capability, Cause, Document};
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
    pub widening: Widening,
    pub rank: Rank,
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
    pub(super) fn compare(&mut self, pair: &Counterparts, [held, holds]: [&Privileges; 2]) {
        let before = SideState { privileges: held, actor: pair.0.as_ref() };
        let after = SideState { privileges: holds, actor: Some(&pair.1) };
        let mut witnessed = BTreeSet::new();
        let gains = widens(before, after, |excess| {
            // One witness is enough for each line that grants tools.
            let line = ToolChange::of(excess, Widening::Harmless, before.actor).map(|gain| gain.span.range.start);
            if line.is_some_and(|line| witnessed.contains(&line)) {
                return None;
            }
            Witness::first(pair, &candidates(excess, pair.1.session)).inspect(|_| witnessed.extend(line))
        });
        let losses = widens(after, before, |_| None);
        let gained = gains.iter().filter_map(|(gain, widening)| {
            let is_new_power = self.status != Status::Added && Risk::of_excess(gain, [held, holds]) == Risk::High;
            let mut rank = Rank::new(Risk::high_if(is_new_power));
            rank.add_hidden_text(gain.held.privilege.name());
            Some(ToolChange { rank, ..ToolChange::of(gain, widening.clone(), before.actor)? })
        });
        self.tools_gained = gained.collect();
        self.tools_lost =
            losses.iter().filter_map(|(loss, _)| ToolChange::of(loss, Widening::Harmless, after.actor)).collect();
        self.set_capabilities(held, holds);
        self.changes = Change::of_excesses([held, holds], [&losses, &gains]);
        // An agent's mode is a limit that somebody wrote, where the session's is only a default.
        for change in self.changes.iter_mut().filter(|change| change.subject == super::Subject::Mode) {
            change.rank.risk = Risk::high_if(self.status != Status::Added);
        }
        if self.status == Status::Added {
            self.changes.retain(|change| change.after.is_some());
            self.changes.iter_mut().for_each(|change| change.before = None);
        }
    }

    pub(super) fn lose_all(&mut self, held: &Privileges) {
        let nothing = Privileges::default();
        self.tools_lost = exceeds(held, &nothing)
            .iter()
            .filter_map(|excess| ToolChange::of(excess, Widening::Harmless, None))
            .collect();
        self.set_capabilities(held, &nothing);
    }

    pub(super) fn is_news(&self) -> bool {
        self.status != Status::Changed
            || !(self.tools_gained.is_empty() && self.tools_lost.is_empty() && self.changes.is_empty())
    }

    pub fn widens(&self) -> bool {
        self.tools_gained.iter().any(|gain| gain.widening.fails()) || self.changes.iter().any(Change::widens)
    }

    /// Those of its widenings.
    pub fn ranks(&self) -> impl Iterator<Item = &Rank> {
        let gains = self.tools_gained.iter().filter(|gain| gain.widening.fails()).map(|gain| &gain.rank);
        gains.chain(self.changes.iter().filter(|change| change.widens()).map(|change| &change.rank))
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
    fn of(excess: &Excess, widening: Widening, lacking: Option<&Actor>) -> Option<Self> {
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
        Some(Self { tool, capability: *capability, cause, span: span.clone(), widening, rank: Rank::default() })
    }
}
