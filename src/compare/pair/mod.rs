//! One project or plugin on both sides.

mod agents;
mod causes;
mod outcomes;
mod settings;
mod skills;
mod workflows;

use foldhash::HashMap;
use rayon::prelude::*;
use sha2::Digest;
use std::collections::BTreeMap;
use std::ops::Deref;
use std::path::Path;

use super::widening::{SideState, widens};
use super::witness::{Counterparts, candidates};
use super::{ActorChange, Change, Side, Status, Subject, Widening, Witness};
use crate::host::permissions::Actor;
use crate::host::{Capability, Document, Session};
use crate::policy::Role;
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

/// Each project and plugin with its counterpart. A plugin is the same if it keeps its folder or its name.
pub(super) fn contexts<'a>(sides: [&'a Side<'a>; 2]) -> Vec<[Option<&'a Context<'a>>; 2]> {
    let plugin_of = |context: &'a Context| if context.project.is_none() { context.plugins.first() } else { None };
    let mut pairs: BTreeMap<_, [Option<&Context>; 2]> = BTreeMap::new();
    for (at, side) in sides.into_iter().enumerate() {
        for context in &side.workspace.contexts {
            pairs
                .entry((plugin_of(context).map(|plugin| (&plugin.root, &plugin.name)), &context.project))
                .or_default()[at] = Some(context);
        }
    }
    let (mut gone, mut pairs): (Vec<_>, Vec<_>) = pairs.into_values().partition(|[_, after]| after.is_none());
    for pair in pairs.iter_mut().filter(|[before, _]| before.is_none()) {
        let is_same = |[old, _]: &[Option<&'a Context>; 2]| {
            old.and_then(plugin_of)
                .zip(pair[AFTER].and_then(plugin_of))
                .is_some_and(|(old, new)| old.name == new.name || old.root == new.root)
        };
        pair[BEFORE] = gone.iter().position(is_same).and_then(|at| gone.swap_remove(at)[BEFORE]);
    }
    pairs.extend(gone);
    pairs
}

/// So many documents that went are tried as the earlier self of one that came.
const MOST_RENAME_TRIALS: usize = 16;

/// Compares each document, and takes one that came for a renamed one that went where they have the same file or
/// prompt, or where the new one can do no more.
fn with_renames<'d, D: Deref<Target = Document> + Sync>(
    pairs: Vec<[Option<&'d D>; 2]>,
    compare: impl Fn(Option<&'d D>, Option<&'d D>) -> Option<ActorChange> + Sync,
) -> Vec<ActorChange> {
    let (gone, mut pairs): (Vec<_>, Vec<_>) = pairs.into_iter().partition(|[_, new]| new.is_none());
    let mut gone: Vec<_> = gone.into_iter().filter_map(|[old, _]| old).collect();
    let mut by_prompt: HashMap<_, _> = gone.iter().map(|old| (old.prompt().text().trim().to_owned(), *old)).collect();
    for [old, new] in pairs.iter_mut().filter(|[old, _]| old.is_none()) {
        let Some(new) = *new else { continue };
        let same_prompt = by_prompt
            .remove(new.prompt().text().trim())
            .and_then(|same| gone.iter().position(|old| std::ptr::eq(*old, same)));
        let is_same = |old: &&'d D| {
            old.path() == new.path() || compare(Some(*old), Some(new)).is_none_or(|change| !change.widens())
        };
        *old = same_prompt
            .or_else(|| gone.iter().take(MOST_RENAME_TRIALS).position(is_same))
            .map(|at| gone.swap_remove(at));
    }
    pairs.extend(gone.into_iter().map(|old| [Some(old), None]));
    let mut changes: Vec<_> = pairs.into_par_iter().filter_map(|[old, new]| compare(old, new)).collect();
    changes.sort_by(|a, b| a.id.cmp(&b.id));
    changes
}

/// A new name is no widening, unless it gets an actor out from under a rule.
fn rename(old: &Document, new: &Document, escapes_rule: bool) -> Option<Change> {
    let [before, after] = [old, new].map(|document| Some(document.id.clone()));
    (old.id != new.id)
        .then(|| Change::new(Subject::Name, before, after, Some(new.anchor.clone()), Widening::when(escapes_rule)))
}

impl<'a> Pair<'a> {
    /// Whether the main session or a skill can do more as the agent that it now runs as.
    fn host_change(
        &self,
        subject: Subject,
        pair: &Counterparts,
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
            (pair.0.as_ref().map(|actor| privileges(BEFORE, actor)).unwrap_or_default(), privileges(AFTER, &pair.1));
        let (old, new) = (
            SideState { privileges: &held, actor: pair.0.as_ref() },
            SideState { privileges: &holds, actor: Some(&pair.1) },
        );
        let mut gains = widens(old, new, |gain| Witness::first(pair, &candidates(gain, pair.1.session)));
        gains.retain(|(gain, widening)| match &gain.held.privilege {
            // The rest of what the same agent gains is told as its own change.
            privilege if before == after => privilege.capability() == Some(Capability::Spawn),
            Privilege::Launch(_) | Privilege::Memory(_) => false,
            _ => widening.fails(),
        });
        let shown = gains.iter().find(|(_, widening)| widening.witness().is_some());
        let widening = shown.map_or(Widening::when(!gains.is_empty()), |(_, widening)| widening.clone());
        let mut change = Change::new(subject, before, after, span, widening);
        gains.iter().for_each(|(gain, _)| change.rank.digest.update(gain.held.privilege.name()));
        change
    }

    /// A document that has moved may have left the `files` of its role.
    fn role_change(&self, old: &Document, new: &Document) -> Option<Change> {
        if old.path() == new.path() && old.id == new.id {
            return None;
        }
        let is_kept = |was: &Role| {
            self.sides[AFTER].config().roles_of(new).any(|role| exceeds(&role.ceiling, &was.ceiling).is_empty())
        };
        let is_wider = !self.sides[BEFORE].config().roles_of(old).all(is_kept);
        is_wider.then(|| Change::new(Subject::RoleLeft, None, None, Some(new.anchor.clone()), Widening::Wider(None)))
    }

    fn add_scripts(&self, at: usize, document: &Document, privileges: &mut Privileges) {
        let (Some(context), false) = (self.contexts[at], privileges.runs.is_empty()) else { return };
        if !context.session.settings.runs_hooks(&document.hooks) {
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
