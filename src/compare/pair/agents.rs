//! The agents of a pair.

use std::collections::BTreeSet;
use std::hash::Hash;
use std::sync::Arc;

use foldhash::HashMap;

use super::{AFTER, BEFORE, Pair};

use crate::compare::witness::Counterparts;
use crate::compare::{ActorChange, Change, Status, Subject, Widening, probe};
use crate::host::permissions::Actor;
use crate::host::{Definition, Scope, Session, Skill};
use crate::privilege::{Privilege, Privileges};

impl<'a> Pair<'a> {
    pub fn agent_changes(&self) -> Vec<ActorChange> {
        let mut ids = BTreeSet::new();
        let has_other_settings = self.has_other_settings();
        for (at, context) in self.contexts.iter().enumerate().filter_map(|(at, context)| Some((at, (*context)?))) {
            ids.extend(
                context.folders.iter().flat_map(|folder| folder.loaded()).map(|definition| definition.id.as_str()),
            );
            // An agent from above is judged by this project's settings too.
            ids.extend(
                context.session.folders.iter().flat_map(|folder| self.sides[at].edited_ids(folder, self.sides[1 - at])),
            );
            if has_other_settings {
                ids.extend(context.session.roster().into_keys());
            }
        }
        let mut pairs = Vec::new();
        for id in ids {
            let [old, new] =
                self.sessions().map(|session| session.map(|session| session.contenders(id)).unwrap_or_default());
            pairs.push([old.first().copied(), new.first().copied()]);
            for twin in new.iter().skip(1) {
                let earlier = old.iter().find(|old| old.file.path == twin.file.path).or(old.first());
                pairs.push([earlier.copied(), Some(*twin)]);
            }
        }
        // Agents that are alike and unedited change alike, so one that does not change speaks for the rest.
        let mut changes = HashMap::default();
        pairs.retain(|&[old, new]| {
            let Some(kind) = old.zip(new).and_then(|(old, new)| self.likeness([old, new])) else { return true };
            *changes.entry(kind).or_insert_with(|| self.agent_change(old, new).is_some())
        });
        super::with_renames(pairs, |old, new| self.agent_change(old, new))
    }

    /// Equal for two agents that the rest of a change treats alike. `None` for one that is edited, or has something of
    /// its own.
    fn likeness(&self, [old, new]: [&'a Definition; 2]) -> Option<impl Eq + Hash + use<'a>> {
        let [before, after] = self.sessions();
        let is_same = old.path() == new.path()
            && old.scope() == new.scope()
            && (Arc::ptr_eq(&old.file, &new.file) || old.file.text == new.file.text);
        if !is_same || !new.skills.is_empty() || self.excludes(new.path()?) {
            return None;
        }
        Some((before?.likeness(old)?, after?.likeness(new)?, new.model.as_ref().map(|model| model.value.as_str())))
    }

    fn agent_change(&self, old: Option<&'a Definition>, new: Option<&'a Definition>) -> Option<ActorChange> {
        let definition = new.or(old)?;
        let [before, after] = [(BEFORE, old), (AFTER, new)]
            .map(|(at, definition)| Some(Actor::subagent(self.sessions()[at]?, definition?)));
        let definitions = || old.into_iter().chain(new);
        let is_reported = match definitions().all(|definition| definition.scope() == Scope::BuiltIn) {
            // What a deny rule does to the built-ins' tools goes without saying.
            true => {
                BTreeSet::from_iter(
                    before.iter().chain(&after).flat_map(|actor| &actor.agent).map(|agent| agent.launches()),
                )
                .len()
                    > 1
            }
            false => definitions().any(|definition| definition.path().is_some_and(|path| !self.excludes(path))),
        };
        if !is_reported {
            return None;
        }
        let mut change = self.blank_change(definition.id.clone(), definition, Status::of(old.is_some(), new.is_some()));
        let held =
            before.as_ref().map_or_else(Privileges::of_blank_agent, |actor| self.agent_privileges(BEFORE, actor));
        match after {
            Some(after) => {
                let holds = self.agent_privileges(AFTER, &after);
                let pair = (before, after);
                change.compare(&pair, [&held, &holds]);
                change.changes.extend(mode_surfacing(&pair, &change.changes));
                change.changes.extend(old.and_then(|old| self.role_change(old, definition)));
                change.changes.extend(old.and_then(|old| super::rename(old, definition, false)));
            }
            None => change.lose_all(&held),
        }
        change.is_news().then_some(change)
    }

    pub(super) fn agent_privileges(&self, at: usize, actor: &Actor) -> Privileges {
        let Some(agent) = &actor.agent else { return Privileges::of_plain_session() };
        let mut privileges = Privileges::of_agent(agent);
        privileges.add_opaque_fields(agent.definition);
        // Where the guard comes or goes, that is the one change to tell.
        if self.sessions().into_iter().flatten().all(|session| session.settings.guard.is_some()) {
            privileges.narrow_to(agent.parts(), &actor.session.place, |_| true);
        }
        // A preloaded skill grants nothing.
        let runs_code = |skill: &Skill| !skill.injected.is_empty() || !skill.hooks.groups.is_empty();
        for entry in &agent.definition.skills {
            if self.contexts[at].and_then(|context| context.preloaded_skill(&entry.text)).is_some_and(runs_code) {
                privileges.hold(Privilege::Preload(entry.text.clone()), Some(&entry.span));
            }
        }
        self.add_scripts(at, agent.definition, &mut privileges);
        privileges
    }

    fn has_other_settings(&self) -> bool {
        let texts = |session: &'a Session| -> Vec<&str> {
            session
                .settings
                .files
                .iter()
                .filter_map(|file| file.json.as_ref())
                .map(|json| json.file.text.as_str())
                .collect()
        };
        matches!(self.sessions(), [Some(before), Some(after)] if texts(before) != texts(after))
    }
}

/// A looser mode of its own that the session's used to override.
fn mode_surfacing((before, after): &Counterparts, told: &[Change]) -> Option<Change> {
    let [old, new] = [before.as_ref()?, after].map(|actor| actor.mode.name);
    let is_own = new != after.session.settings.mode().name && told.iter().all(|change| change.subject != Subject::Mode);
    let [was, is] = [Some(old.to_owned()), Some(new.to_owned())];
    (is_own && old != new && probe::mode_loosens(old, new, after))
        .then(|| Change::new(Subject::Mode, was, is, after.mode.span.clone(), Widening::Wider(None)))
}
