//! Raises the risk of each change that opens an outcome, or a way round a rule.

use std::collections::{HashMap, HashSet};

use super::{AFTER, BEFORE, Pair};
use crate::compare::{Comparison, Gain, Opening, Status, Subject};
use crate::host::permissions::{Actor, List, language};
use crate::host::{Session, SessionId};
use crate::reach::{Level, Search};
use crate::text::masked;
use crate::{compare::Change, groups::grouped, reach::Reach};

/// A way round is sought for so many deny and ask rules of each tool.
const RULES_OF_A_TOOL: usize = 8;

impl<'a> Pair<'a> {
    pub fn raise_by_outcomes(&self, changes: &mut Comparison) {
        let (Some(after), true) = (self.contexts[AFTER], changes.widens()) else { return };
        // A change to the settings may show in any actor, and any other only in its own or in one that launches it.
        let is_general = changes.settings.iter().any(|change| change.widens() && change.bears_on_calls());
        let changed: HashSet<_> =
            changes.actors().filter(|actor| actor.widens()).map(|actor| actor.id.clone()).collect();
        if !is_general && changed.is_empty() {
            return;
        }
        // A plugin that is new is compared with the session that it has no part in.
        let primary = self.sides[BEFORE].workspace.contexts.first();
        let Some(before) = self.contexts[BEFORE].or(primary) else { return };
        let autos = [before, after].map(|context| context.session.in_auto_mode());
        let mut sessions = vec![(Some(&before.session), &after.session)];
        sessions.extend(autos[AFTER].iter().map(|auto| (autos[BEFORE].as_ref().or(Some(&before.session)), auto)));
        for run in &after.workflows.runs {
            let old = before.workflows.runs.iter().find(|old| old.session.launch.id == run.session.launch.id);
            sessions.push((old.map(|old| &old.session), &run.session));
        }
        for (old, new) in sessions {
            let is_shown = |name: &str| is_general || name == "main" || changed.contains(name);
            let is_new_session = old.is_none_or(|old| old.launch.id != new.launch.id);
            for opening in self.openings(old, new, &is_shown) {
                blame(changes, &opening, is_new_session);
            }
        }
    }

    fn openings(&self, before: Option<&Session>, after: &Session, is_shown: &dyn Fn(&str) -> bool) -> Vec<Opening> {
        let earlier = before.map(|session| Search::new(session, self.sides[BEFORE].sources));
        let later = Search::new(after, self.sides[AFTER].sources);
        // In auto mode a classifier leaves nearly everything unknown, so only what was closed counts.
        let was_shut =
            |level| level == Level::Closed || (level == Level::Unknown && after.launch.id != SessionId::Auto);
        let (mut was, mut is, mut openings) = (HashMap::new(), HashMap::new(), Vec::new());
        let mut open = |gain, actor: &Actor, route: &Reach| {
            let (session, place) = (after.launch.id.clone(), after.place.clone());
            openings.push(Opening { gain, session, actor: actor.name.clone(), route: route.clone(), place });
        };
        for actor in Actor::all(after).filter(|actor| is_shown(&actor.name)) {
            let outcomes = is.entry(later.likeness(&actor)).or_insert_with(|| later.outcomes(&actor));
            for (at, (outcome, route)) in
                outcomes.iter().enumerate().filter(|(_, (_, route))| route.level() == Level::Open)
            {
                let level = earlier.as_ref().map_or(Level::Closed, |search| {
                    let old = Actor::named(search.session, &actor.name).unwrap_or_else(|| Actor::main(search.session));
                    was.entry(search.likeness(&old)).or_insert_with(|| search.outcomes(&old))[at].1.level()
                });
                if was_shut(level) {
                    open(Gain::Outcome(*outcome), &actor, route);
                }
            }
        }
        let (Some(earlier), main) = (&earlier, Actor::main(after)) else { return openings };
        let limits = [List::Deny, List::Ask].into_iter().flat_map(|list| after.settings.rules(list).iter());
        for (_, rules) in grouped(limits, |rule| (rule.list, rule.tool.clone())) {
            for rule in rules.into_iter().take(RULES_OF_A_TOOL) {
                let Some(call) = language::samples(rule, &after.place).into_iter().next() else { continue };
                let route = later.reach(&main, &call);
                if route.level() == Level::Open && was_shut(earlier.reach(&Actor::main(earlier.session), &call).level())
                {
                    open(Gain::Past(masked(&rule.text).into_owned()), &main, &route);
                }
            }
        }
        openings
    }
}

/// The changes that a route rests on are its cause. So is a change to an actor that takes it, and a new session.
fn blame(changes: &mut Comparison, opening: &Opening, is_new_session: bool) {
    let spans: Vec<_> = opening.route.grounds().filter_map(|ground| ground.span.as_ref()).collect();
    let is_ground = |change: &Change| change.span.as_ref().is_some_and(|span| spans.contains(&span));
    let mut is_blamed = false;
    let of_actors = changes.agents.iter_mut().chain(&mut changes.skills).flat_map(|actor| &mut actor.changes);
    for change in changes.settings.iter_mut().chain(of_actors).filter(|change| change.widens()) {
        let is_session =
            is_new_session && change.subject == Subject::Session && change.after == Some(opening.session.to_string());
        if is_session || (!is_new_session && is_ground(change)) {
            change.rank.open(opening);
            is_blamed = true;
        }
    }
    if is_blamed || is_new_session {
        return;
    }
    let takes_part =
        |id: &str| id == opening.actor || opening.route.steps().iter().any(|step| step.actor.as_deref() == Some(id));
    for actor in changes
        .agents
        .iter_mut()
        .chain(&mut changes.skills)
        .filter(|actor| takes_part(&actor.id) && actor.status != Status::Removed)
    {
        let gains = actor.tools_gained.iter_mut().filter(|gain| gain.widening.fails()).map(|gain| &mut gain.rank);
        let others = actor
            .changes
            .iter_mut()
            .filter(|change| change.widens() && change.bears_on_calls())
            .map(|change| &mut change.rank);
        if let Some(rank) = others.chain(gains).next() {
            rank.open(opening);
            is_blamed = true;
        }
    }
    // A limit that went is in no route.
    let is_lifted = |change: &&mut Change| change.widens() && change.after.is_none() && change.bears_on_calls();
    if !is_blamed {
        changes.settings.iter_mut().filter(is_lifted).for_each(|change| change.rank.open(opening));
    }
}
