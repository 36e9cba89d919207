//! One project or plugin on both sides.

mod agents;
mod settings;
mod skills;

use std::path::Path;

use super::witness::{Cast, candidates};
use super::{ActorChange, Change, Side, Status, Subject, Witness};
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
        let mut gains = exceeds(&holds, &held);
        gains.retain(|gain| match &gain.held.privilege {
            // The rest of what the same agent gains is told as its own change.
            privilege if before == after => privilege.capability() == Some(Capability::Spawn),
            Privilege::Launch(_) | Privilege::Memory(_) => false,
            privilege => privilege.is_power(),
        });
        let witness = gains.iter().find_map(|gain| Witness::first(cast, &candidates(gain, cast.1.session)));
        Change { witness, ..Change::new(subject, before, after, span, !gains.is_empty()) }
    }

    fn add_scripts(&self, at: usize, document: &Document, privileges: &mut Privileges) {
        let Some(context) = self.contexts[at].filter(|_| !privileges.runs.is_empty()) else { return };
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
