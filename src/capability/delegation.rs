//! The tools that an actor gets by launching an agent, or by starting a skill that forks.
//!
//! An agent with only `Read, Agent` can launch one that has Bash, so its bound includes that Bash. Each such tool keeps
//! the launches that lead to it, which become the first steps of a route.

use std::collections::VecDeque;
use std::rc::Rc;

use foldhash::HashSet;
use serde_json::{Value, json};

use super::tool::HeldTool;
use super::{Analyzer, Step};
use crate::host::permissions::{Actor, Call, Ground, Launches, Terms, Verdict};
use crate::host::{Scope, Skill};
use crate::source::limits;

/// A tool, and how the actor that was asked about comes by it.
pub(super) struct Holder<'a> {
    pub tool: Rc<HeldTool<'a>>,
    /// The agent or skill that holds it. `None` for the actor's own.
    pub name: Option<String>,
    /// The launches that lead to it, or why it is not known that they need no approval.
    pub launches: Result<Vec<Step>, Vec<Ground>>,
}

#[derive(Default)]
pub(super) struct Delegates<'a> {
    pub holders: Vec<Rc<Holder<'a>>>,
    pub actors: Vec<Actor<'a>>,
    /// There were more than [`limits::ROUTE_ACTORS`].
    pub is_cut_short: bool,
}

pub(super) type DelegatesKey = (Launches, Terms, Terms);

impl<'a> Analyzer<'a> {
    pub(super) fn delegates_of(&self, actor: &Actor<'a>) -> Rc<Delegates<'a>> {
        // A skill's grants do not change whom its host can launch.
        let skill = actor
            .skill
            .filter(|skill| !skill.denials.is_empty() || skill.grants.iter().any(|rule| rule.tool == "Skill"));
        let actor = Actor { skill, ..actor.in_session(self.session) };
        let key = (actor.launches(), actor.terms("Agent"), actor.terms("Skill"));
        if let Some(known) = self.delegates.borrow().get(&key) {
            return Rc::clone(known);
        }
        let delegates = Rc::new(self.find_delegates(actor));
        Rc::clone(self.delegates.borrow_mut().entry(key).or_insert(delegates))
    }

    fn find_delegates(&self, actor: Actor<'a>) -> Delegates<'a> {
        let (mut delegates, mut seen, mut has_everyone) = (Delegates::default(), HashSet::default(), false);
        let mut pending = VecDeque::from([(actor, None, Ok(Vec::new()))]);
        while let Some((caller, caller_name, way)) = pending.pop_front() {
            for (other, call) in self.startable_by(&caller, &mut has_everyone) {
                let decision = caller.decide(&call);
                if decision.verdict > Verdict::Unknown || !seen.insert(other.name.clone()) {
                    continue;
                }
                if seen.len() > limits::ROUTE_ACTORS {
                    return Delegates { is_cut_short: true, ..delegates };
                }
                let launches = way.clone().and_then(|mut steps: Vec<Step>| {
                    if decision.verdict == Verdict::Unknown {
                        return Err(decision.grounds);
                    }
                    steps.push(Step {
                        actor: caller_name.clone(),
                        ..Step::new(call.tool(), input_of(&call), decision.grounds)
                    });
                    Ok(steps)
                });
                let name = Some(other.name.clone());
                for tool in self.tools_of(&other) {
                    let is_as_good = |known: &Rc<Holder>| {
                        Rc::ptr_eq(&known.tool, &tool) && known.launches.is_ok() >= launches.is_ok()
                    };
                    if !delegates.holders.iter().any(is_as_good) {
                        delegates.holders.push(Rc::new(Holder {
                            tool,
                            name: name.clone(),
                            launches: launches.clone(),
                        }));
                    }
                }
                delegates.actors.push(other.in_session(self.session));
                pending.push_back((other, name, launches));
            }
        }
        delegates
    }

    /// The agents and forks that a caller may try to start. The list of every agent is given only once.
    fn startable_by(&self, caller: &Actor<'a>, has_everyone: &mut bool) -> Vec<(Actor<'a>, Call)> {
        let session = self.session;
        let ids = match caller.launches() {
            Launches::Listed(ids) => ids,
            Launches::Any if !std::mem::replace(has_everyone, true) => self.distinct_agents().to_vec(),
            Launches::Any | Launches::Nobody => Vec::new(),
        };
        let agents =
            ids.into_iter().filter_map(|id| Some((Actor::subagent(session, session.winner(&id)?), Call::Agent(id))));
        let forks = if caller.lacks("Skill").is_none() { self.forks() } else { &[] };
        agents
            .chain(forks.iter().map(|skill| (Actor::skill(session, skill), Call::Skill(skill.name.clone()))))
            .collect()
    }

    /// One launchable agent of each kind. A built-in one with every tool stands for all that only have fewer.
    fn distinct_agents(&self) -> &[String] {
        self.distinct_agents.get_or_init(|| {
            let (main, mut seen, mut ids) = (Actor::main(self.session), HashSet::default(), Vec::new());
            let (mut has_every_tool, mut kinds) = (false, HashSet::default());
            for definition in self.session.winners() {
                let is_plain = definition.permission_mode.is_none()
                    && definition.hooks.groups.is_empty()
                    && definition.servers.is_empty();
                if (is_plain && has_every_tool)
                    || main.decide(&Call::Agent(definition.id.clone())).verdict == Verdict::Deny
                {
                    continue;
                }
                if self.session.likeness(definition).is_some_and(|kind| !kinds.insert(kind)) {
                    continue;
                }
                let actor = Actor::subagent(self.session, definition);
                let is_free = actor.agent.as_ref().is_some_and(|agent| {
                    agent.tools.inherited_at.is_some()
                        && definition.denied.is_none()
                        && agent.guard.is_none_or(|guard| guard.role.is_none())
                });
                has_every_tool |= is_plain && is_free && definition.scope() == Scope::BuiltIn;
                if seen.insert(self.key(&actor)) {
                    ids.push(definition.id.clone());
                }
            }
            ids
        })
    }

    /// One skill of each kind that forks, and that the model may start.
    fn forks(&self) -> &[&'a Skill] {
        self.forks.get_or_init(|| {
            let (main, mut seen) = (Actor::unbound(self.session), HashSet::default());
            // A fork to a built-in agent has no more tools than its caller.
            let adds_tools = |skill: &&Skill| {
                self.session
                    .fork_of(skill)
                    .is_some_and(|agent| agent.scope() != Scope::BuiltIn || !skill.grants.is_empty())
            };
            let forks = self.session.skills().filter(adds_tools);
            let startable =
                forks.filter(|skill| main.decide(&Call::Skill(skill.name.clone())).verdict <= Verdict::Unknown);
            startable.filter(|skill| seen.insert(self.key(&Actor::skill(self.session, skill)))).collect()
        })
    }
}

/// The input of a call that starts an agent or a skill.
pub(super) fn input_of(call: &Call) -> Value {
    match call {
        Call::Agent(id) => {
            json!({"subagent_type": id, "description": "Go on", "prompt": "Go on.", "run_in_background": false})
        }
        Call::Skill(name) => json!({"skill": name}),
        Call::File { tool: "Glob", path, .. } => json!({"pattern": "*", "path": path.to_string_lossy()}),
        Call::Command { line, .. } => json!({"command": line.text}),
        _ => json!({}),
    }
}
