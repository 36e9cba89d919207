//! Compares the bounds of both sides, and ranks each change by the causes that it adds.
//!
//! A cause is new if no cause of the same hazard covered it before. A new `Bash(uvx *)` gives any code, so it ranks high.
//! A new `Bash(cargo test *)` only may give an outcome, so it ranks low, with a note that it could not be bounded.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::causes::{ActorBounds, JudgedHazard, ProvenCauses};
use super::{AFTER, BEFORE, Pair};
use crate::capability::{Analyzer, Doubt, Hazard, Outcome, Reach};
use crate::compare::{Change, Comparison, Opening, Rank, Risk, Status, Subject, Widening};
use crate::host::permissions::Actor;
use crate::host::{Definition, Session, SessionId};
use crate::source::{Span, limits};

/// What the changes say about the actors of the later side.
struct Edits {
    changed: HashSet<String>,
    /// By an actor's name, the name that it had before.
    renamed: HashMap<String, String>,
}

impl<'a> Pair<'a> {
    pub fn rank_by_bounds(&self, changes: &mut Comparison) {
        let Some(after) = self.contexts[AFTER] else { return };
        // A plugin that is new is compared with the session that it has no part in.
        let primary = self.sides[BEFORE].workspace.contexts.first();
        let Some(before) = self.contexts[BEFORE].or(primary) else { return };
        let edits = Edits::of(changes);
        let pairs = after.sessions().map(|new| {
            let id = &new.launch.id;
            let same = before.sessions().find(|old| old.launch.id == *id);
            let old = match same {
                None if *id == SessionId::Auto => Some(&before.session),
                None => self.moved_session(new, changes),
                same => same,
            };
            (old, new, old.is_none() || (*id == SessionId::Auto && same.is_none()))
        });
        let pairs: Vec<_> = pairs.collect();
        let found: Vec<_> = pairs
            .par_iter()
            .map(|(old, new, is_new_session)| (self.openings(*old, new, &edits), *is_new_session))
            .collect();
        for (openings, is_new_session) in found {
            openings.into_iter().for_each(|opening| blame(changes, opening, is_new_session));
        }
    }

    /// The earlier self of a workflow's step that has only moved to another file or job.
    fn moved_session(&self, session: &Session, changes: &Comparison) -> Option<&'a Session> {
        let name = Some(session.launch.id.to_string());
        if changes.settings.iter().any(|change| change.subject == Subject::Session && change.after == name) {
            return None;
        }
        let [before, after] = [self.contexts[BEFORE]?, self.contexts[AFTER]?];
        let new = after.workflows.runs.iter().find(|run| run.session.launch.id == session.launch.id)?;
        let mut earlier = before.workflows.runs.iter();
        earlier.find(|old| !self.run_changes(Some(old), new).iter().any(Change::widens)).map(|old| &old.session)
    }

    fn openings<'s>(&self, before: Option<&'s Session>, after: &'s Session, edits: &Edits) -> Vec<Opening> {
        let earlier = before.map(|session| Analyzer::new(session, self.sides[BEFORE].sources));
        let later = Analyzer::new(after, self.sides[AFTER].sources);
        let judged = |hazard| JudgedHazard {
            goals: later.goals(&hazard),
            earlier_goals: earlier.as_ref().map(|earlier| earlier.goals(&hazard)).unwrap_or_default(),
            hazard,
        };
        let hazards: Vec<_> = later.hazards().take(limits::JUDGED_RULES).map(judged).collect();
        let opening = |hazard: &Hazard, actor: &Actor, evidence, is_proven| Opening {
            hazard: hazard.clone(),
            session: after.launch.id.clone(),
            actor: actor.name.clone(),
            evidence,
            is_proven,
            place: after.place.clone(),
        };
        let main = later.bound(&Actor::main(after));
        let (mut openings, mut seen, mut proven) = (Vec::new(), HashSet::default(), ProvenCauses::default());
        let old_main = earlier.as_ref().map(|earlier| earlier.bound(&Actor::main(earlier.session)));
        let mut kinds = HashSet::default();
        let is_told_apart = |definition: &'s Definition| {
            let is_edited = edits.changed.contains(&definition.id);
            let old = before.and_then(|session| Some((session, session.winner(&definition.id)?)));
            match (old.and_then(|(session, old)| session.likeness(old)), after.likeness(definition)) {
                (Some(old), Some(new)) if !is_edited => kinds.insert((old, new)),
                _ => true,
            }
        };
        for actor in Actor::startable_among(after, is_told_apart) {
            let old_actor = earlier.as_ref().map(|earlier| edits.counterpart(&actor, earlier.session));
            let earlier = earlier.as_ref().zip(old_actor.as_ref());
            let is_changed = edits.changed.contains(&actor.name);
            let own_name = is_changed.then(|| actor.name.clone());
            if !seen.insert((later.key(&actor), earlier.map(|(analyzer, old)| analyzer.key(old)), own_name.clone())) {
                continue;
            }
            let is_whole = is_changed || actor.name == "main";
            let bound = if is_whole { later.bound(&actor) } else { later.bound(&actor).beside(&main) };
            // An actor's own part of the earlier bound is small, and nearly always covers what it has now.
            let old_part =
                earlier.zip(old_main.as_ref()).map(|((analyzer, old), main)| analyzer.bound(old).beside(main));
            let old_bound = earlier.map(|(analyzer, old)| analyzer.bound(old));
            // A way round a rule through a tool that the actor shared with `main` before as well is told for `main`.
            let shares_no_more = is_changed
                && actor.name != "main"
                && old_bound
                    .as_ref()
                    .zip(old_main.as_ref())
                    .is_some_and(|(old, old_main)| bound.common_tools(&main).is_subset(&old.common_tools(old_main)));
            let own_part = shares_no_more.then(|| later.bound(&actor).beside(&main));
            let earlier = old_part.into_iter().chain(old_bound).collect();
            let causes = ActorBounds { later: bound, own_part, earlier, own_name }.new_causes(&hazards, &mut proven);
            openings.extend(causes.into_iter().map(|new| opening(&new.hazard, &actor, new.evidence, new.is_proven)));
        }
        for (rule, goal) in earlier.iter().flat_map(|earlier| later.uncovered_since(earlier)) {
            let evidence = main.reach(&[goal]);
            if !matches!(evidence, Reach::Closed(_)) {
                openings.push(opening(&Hazard::Past(rule), &Actor::main(after), evidence, true));
            }
        }
        // Past the limit, any new cause may get round a rule that was not judged.
        if let Some(hazard) = later.hazards().nth(limits::JUDGED_RULES) {
            openings.push(opening(&hazard, &Actor::main(after), Reach::unknown(Doubt::Limit), true));
        }
        openings
    }
}

impl Edits {
    fn of(changes: &Comparison) -> Self {
        let mut renamed = HashMap::default();
        for actor in changes.actors() {
            let old_id = actor
                .changes
                .iter()
                .find(|change| change.subject == Subject::Name)
                .and_then(|name| name.before.as_ref());
            let slash = if actor.id.starts_with('/') { "/" } else { "" };
            renamed.extend(old_id.map(|id| (actor.id.clone(), format!("{slash}{id}"))));
        }
        Self { changed: changes.actors().map(|actor| actor.id.clone()).collect(), renamed }
    }

    /// A new actor is compared with the main session, which could do its work before.
    fn counterpart<'s>(&self, actor: &Actor, earlier: &'s Session) -> Actor<'s> {
        let name = self.renamed.get(&actor.name).unwrap_or(&actor.name);
        Actor::named(earlier, name).unwrap_or_else(|| Actor::main(earlier))
    }
}

/// Gives an opening to the changes that brought it about. If no change did, a proven opening becomes a change itself.
fn blame(changes: &mut Comparison, opening: Opening, is_new_session: bool) {
    let session = Some(opening.session.to_string());
    let is_past_limit = matches!(&opening.evidence, Reach::Unknown(cause) if matches!(cause.doubt, Doubt::Limit));
    let spans: Vec<&Span> = opening.evidence.grounds().filter_map(|ground| ground.span.as_ref()).collect();
    let is_in_session = |change: &Change| change.session.as_ref().is_none_or(|id| *id == opening.session);
    let is_cause = |change: &Change| match &change.span {
        _ if is_new_session => change.subject == Subject::Session && change.after == session,
        _ if is_past_limit => change.bears_on_calls(),
        Some(span) => spans.contains(&span),
        None => false,
    };
    let of_actors = changes.agents.iter_mut().chain(&mut changes.skills).flat_map(|actor| &mut actor.changes);
    let all = changes.settings.iter_mut().chain(&mut changes.plugins).chain(of_actors);
    let causes = all.filter(|change| change.widens() && is_cause(change)).map(|change| &mut change.rank);
    if open_all(causes, &opening) || is_new_session || is_past_limit {
        return;
    }
    let takes_part =
        |id: &str| id == opening.actor || opening.evidence.steps().iter().any(|step| step.actor.as_deref() == Some(id));
    let actors = changes.agents.iter_mut().chain(&mut changes.skills);
    let first_widenings =
        actors.filter(|actor| takes_part(&actor.id) && actor.status != Status::Removed).filter_map(|actor| {
            let gains = actor.tools_gained.iter_mut().filter(|gain| gain.widening.fails()).map(|gain| &mut gain.rank);
            let others = actor.changes.iter_mut().filter(|change| change.widens() && change.bears_on_calls());
            others.map(|change| &mut change.rank).chain(gains).next()
        });
    if open_all(first_widenings, &opening) {
        return;
    }
    // A removed limit cannot appear in a route, and nor can a new hook or script. So blame every such change.
    let is_unseen = |change: &&mut Change| {
        let runs_code =
            matches!(change.subject, Subject::Hook | Subject::Script | Subject::Server | Subject::Setting(..));
        change.widens()
            && is_in_session(change)
            && (runs_code || change.after.is_none() || change.subject == Subject::MainAgent)
    };
    let unseen = changes.settings.iter_mut().chain(&mut changes.plugins).filter(is_unseen);
    if open_all(unseen.map(|change| &mut change.rank), &opening) {
        return;
    }
    let span = opening.evidence.span().cloned();
    let name =
        Some(span.as_ref().map_or_else(|| opening.actor.clone(), |span| span.text().trim_matches('"').to_owned()));
    let is_same = |change: &Change| change.subject == Subject::Bound && change.span == span;
    if !changes.settings.iter().any(is_same) {
        if !opening.is_proven && opening.hazard != Hazard::Outcome(Outcome::AnyCode) && span.is_none() {
            return;
        }
        let mut change = Change::new(Subject::Bound, None, name, span.clone(), Widening::Wider(None));
        change.rank.risk = Risk::Low;
        changes.settings.push(change);
    }
    open_all(changes.settings.iter_mut().filter(|change| is_same(change)).map(|change| &mut change.rank), &opening);
}

/// Returns whether there was any rank to give the opening to.
fn open_all<'r>(ranks: impl Iterator<Item = &'r mut Rank>, opening: &Opening) -> bool {
    let mut has_any = false;
    for rank in ranks {
        rank.open(opening);
        has_any = true;
    }
    has_any
}
