//! One project or plugin on both sides.

mod agents;
mod settings;
mod skills;
mod workflows;

use std::path::Path;

use super::widening::{State, widens};
use super::witness::{Cast, candidates};
use super::{ActorChange, Change, Side, Status, Subject, Widening, Witness};
use crate::host::permissions::Actor;
use crate::host::{Capability, Document, Session};
use crate::privilege::{Privilege, Privileges, exceeds};
use crate::project::Context;
use crate::source::Span;

pub(super) struct Pair<'a> {
    pub sides: [&'a Side<'a>; 2],
    /// A project is on both sides, but a plugin may be on one.
    pub contexts: [Option<&'a Context<'a>>; 2],
}

const BEFORE: usize = 0;
const AFTER: usize = 1;

impl<'a> Pair<'a> {
    /// Whether the main session or a skill can do more as the agent that it now runs as.
    fn host_change(
        &self,
        subject: Subject,
        cast: &Cast,
        [before, after]: [Option<String>; 2],
        span: Option<Span>,
    ) -> Change {
        let privileges = |at, actor: &Actor| {
            let mut privileges = self.agent_privileges(at, actor);
            // `Agent(a, b)` binds a main agent even without the guard.
            if let Some(agent) = &actor.agent
                && !actor.is_subagent
            {
                privileges.narrow_to(agent.listed_parts(), &actor.session.place, |tool| tool == "Agent");
            }
            privileges
        };
        let (held, holds) =
            (cast.0.as_ref().map(|actor| privileges(BEFORE, actor)).unwrap_or_default(), privileges(AFTER, &cast.1));
        let (old, new) =
            (State { privileges: &held, actor: cast.0.as_ref() }, State { privileges: &holds, actor: Some(&cast.1) });
        let mut gains = widens(old, new, |gain| Witness::first(cast, &candidates(gain, cast.1.session)));
        gains.retain(|(gain, widening)| match &gain.held.privilege {
            // The rest of what the same agent gains is told as its own change.
            privilege if before == after => privilege.capability() == Some(Capability::Spawn),
            Privilege::Launch(_) | Privilege::Memory(_) => false,
            _ => widening.fails(),
        });
        let shown = gains.iter().find(|(_, widening)| widening.witness().is_some());
        let widening = shown.map_or(Widening::when(!gains.is_empty()), |(_, widening)| widening.clone());
        Change::new(subject, before, after, span, widening)
    }

    /// A document that has moved may have left the `files` of its role.
    fn role_change(&self, old: &Document, new: &Document) -> Option<Change> {
        if old.path() == new.path() {
            return None;
        }
        let was = self.sides[BEFORE].config().role_of(old)?;
        let is = self.sides[AFTER].config().role_of(new);
        let is_wider = is.is_none_or(|role| !exceeds(&role.ceiling, &was.ceiling).is_empty());
        is_wider.then(|| Change::new(Subject::RoleLeft, None, None, Some(new.anchor.clone()), Widening::Wider(None)))
    }

    fn add_scripts(&self, at: usize, document: &Document, privileges: &mut Privileges) {
        let (Some(context), false) = (self.contexts[at], privileges.runs.is_empty()) else { return };
        if context.session.settings.hooks_disabled().is_some() {
            privileges.held.retain(|held| !matches!(held.privilege, Privilege::Hook { .. }));
        }
        let plugins = context.plugins.iter().map(|plugin| plugin.root.as_path());
        let bases: Vec<_> = self.project().into_iter().chain(plugins).chain(document.file.path.parent()).collect();
        self.sides[at].scripts.add_to(privileges, &bases);
    }

    fn blank_change(&self, id: String, document: &Document, status: Status) -> ActorChange {
        ActorChange::new(id, document, self.project().map(Path::to_owned), status)
    }

    fn sessions(&self) -> [Option<&'a Session>; 2] {
        self.contexts.map(|context| Some(&context?.session))
    }

    fn project(&self) -> Option<&'a Path> {
        self.contexts.into_iter().flatten().find_map(|context| context.project.as_deref())
    }

    fn excludes(&self, path: &Path) -> bool {
        Side::both_exclude(self.sides, path)
    }
}
