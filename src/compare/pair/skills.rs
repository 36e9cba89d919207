//! The skills and commands of a pair.

use std::collections::BTreeSet;

use super::{AFTER, BEFORE, Pair};
use crate::compare::witness::Counterparts;
use crate::compare::{ActorChange, Change, Status, Subject, Widening};
use crate::host::permissions::Actor;
use crate::host::{Capability, Scope, Skill};
use crate::privilege::Privileges;
use crate::{
    compare::Risk,
    host::permissions::{Call, Verdict},
};

impl<'a> Pair<'a> {
    pub fn skill_changes(&self) -> Vec<ActorChange> {
        let folders = self.contexts.into_iter().flatten().flat_map(|context| &context.skill_folders);
        let skills = folders.flat_map(|folder| &folder.skills).filter(|skill| !self.excludes(&skill.file.path));
        let names: BTreeSet<_> = skills.flat_map(|skill| [skill.name.as_str(), skill.id.as_str()]).collect();
        let mut seen = BTreeSet::new();
        let pairs = names.into_iter().map(|name| self.sessions().map(|session| session?.skill(name)));
        let distinct = pairs.filter(|skills| seen.insert(skills.map(|skill| skill.map(|skill| &skill.file.path))));
        super::with_renames(distinct.collect(), |old, new| self.skill_change(old, new))
    }

    fn skill_change(&self, old: Option<&'a Skill>, new: Option<&'a Skill>) -> Option<ActorChange> {
        let status = Status::of(old.is_some(), new.is_some());
        let Some(skill) = new else { return old.map(|old| self.blank_change(format!("/{}", old.id), old, status)) };
        let session = self.sessions()[AFTER]?;
        // A new skill is compared with doing without it.
        let earlier = self.sessions()[BEFORE].unwrap_or(session);
        let pair = (
            Some(old.map_or_else(|| Actor::main(earlier), |old| Actor::skill(earlier, old))),
            Actor::skill(session, skill),
        );
        let [held, holds] = [(BEFORE, old, earlier), (AFTER, new, session)].map(|(at, skill, session)| {
            let Some(skill) = skill else { return Privileges::default() };
            let mut privileges = Privileges::of_skill(skill, &session.place);
            self.add_scripts(at, skill, &mut privileges);
            privileges
        });
        let mut change = self.blank_change(pair.1.name.clone(), skill, status);
        change.compare(&pair, [&held, &holds]);
        change.changes.extend(self.fork_change(&pair, skill));
        if let Some(old) = old {
            let starting = |session, skill: &Skill| {
                Actor::unbound(session).by_rules(&Call::Skill(skill.name.clone())).map(|decision| decision.verdict)
            };
            let escapes_rule =
                starting(earlier, old) == Some(Verdict::Deny) && starting(session, skill) != Some(Verdict::Deny);
            change.changes.extend(super::rename(old, skill, escapes_rule));
        }
        // What a new skill forks to, and who may start one that only adds to the prompt, matter only through outcomes.
        for own in &mut change.changes {
            if (own.subject == Subject::Fork && old.is_none())
                || (own.subject == Subject::PersonOnly && !skill.is_privileged())
            {
                own.rank.risk = Risk::Low;
            }
        }
        change.changes.extend(old.and_then(|old| self.role_change(old, skill)));
        change.is_news().then_some(change)
    }

    /// A skill now runs as another agent, or in the main session.
    fn fork_change(&self, pair: &Counterparts, skill: &Skill) -> Option<Change> {
        let (before, after) = (pair.0.as_ref()?, &pair.1);
        let target = |actor: &Actor| {
            if actor.is_subagent { actor.agent.as_ref().map(|agent| agent.id().to_owned()) } else { None }
        };
        if target(before) == target(after) {
            return None;
        }
        let span = skill.text("agent").map(|agent| agent.span).or(skill.fork.clone()).unwrap_or(skill.anchor.clone());
        let mut change = self.host_change(Subject::Fork, pair, [target(before), target(after)], Some(span));
        // A fork to a built-in agent is bounded by its caller's tools, and one to any other is not.
        let has_own_tools = |actor: &Actor| {
            actor.is_subagent && actor.agent.as_ref().is_some_and(|agent| agent.definition.scope() != Scope::BuiltIn)
        };
        let its_tools = || {
            after
                .agent
                .iter()
                .flat_map(|agent| agent.tools.with_inherited_mcp())
                .filter(|(_, grant)| grant.capability != Capability::None)
        };
        let mut callers = after.session.launchable().filter(|caller| caller.tools.holds("Skill"));
        let gives_tools = has_own_tools(after)
            && !has_own_tools(before)
            && skill.person_only.is_none()
            && callers.any(|caller| its_tools().any(|(tool, _)| !caller.tools.holds(tool)));
        let is_unblocked = after.is_subagent && after.agent.as_ref().is_some_and(|agent| agent.blocked_by.is_some());
        if !change.widens() {
            change.widening = Widening::when(gives_tools || is_unblocked);
        }
        Some(change)
    }
}
