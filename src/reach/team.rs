//! The hands that an actor has, and those that it gets by launching an agent or starting a fork.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet, VecDeque};
use std::rc::Rc;

use serde_json::json;

use super::hand::{Hand, TOOLS};
use super::{Doubt, Effect, Reach, Search};
use crate::host::permissions::{Actor, Call, Launches, List, Verdict, language};
use crate::host::{Agent, Skill, permissions::PermissionRule};
use crate::host::{Scope, mcp};
use crate::source::limits;

/// A hand, and how the actor that was asked about comes by it.
#[derive(Clone)]
pub(super) struct Member<'a> {
    pub hand: Rc<Hand<'a>>,
    /// `None` for its own.
    name: Option<String>,
    /// The launches that lead to it.
    entry: Reach,
}

#[derive(Default)]
pub(super) struct Team<'a> {
    pub members: Vec<Member<'a>>,
    /// Tools whose effects no file tells, each with the way to it.
    pub opaque: Vec<(String, Reach)>,
    pub is_cut_short: bool,
    /// What some member can do without the help of a file that something else runs.
    pub known: RefCell<HashMap<Effect, Reach>>,
    /// These doubts are the same whatever effect is sought.
    pub writes_any_file: OnceCell<Reach>,
    pub loading_hook: OnceCell<Reach>,
}

/// Equal for two actors that get the same verdicts on a tool.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Terms {
    tool: &'static str,
    mode: &'static str,
    /// Whether it has the tools that a step may need besides.
    has_read_and_skill: [bool; 2],
    /// The address of what is the actor's alone: its rules, its hooks or its bounds.
    own: Option<usize>,
}

impl<'a> Member<'a> {
    /// A route of this hand, as the actor that was asked about would take it.
    pub fn lend(&self, route: impl FnOnce(&Hand<'a>) -> Reach) -> Reach {
        let mut route = route(&self.hand);
        if let Reach::Open(steps) = &mut route {
            steps.iter_mut().for_each(|step| step.actor.clone_from(&self.name));
        }
        if matches!(route, Reach::Closed) { route } else { self.entry.clone().then(|| route) }
    }
}

impl<'a> Search<'a> {
    pub(super) fn hands(&self, actor: &Actor<'a>) -> Vec<Rc<Hand<'a>>> {
        let is_bound = |agent: &&Agent| {
            !agent.definition.hooks.groups.is_empty()
                || !agent.parts().0.is_empty()
                || agent.guard.is_some_and(|guard| guard.role.is_some())
        };
        let bound_agent =
            actor.agent.as_ref().filter(is_bound).map(|agent| std::ptr::from_ref(agent.definition) as usize);
        // Most skills grant only commands, and leave the other tools as they are.
        let changes = |skill: &Skill, tool: &str| {
            let mut rules = skill.grants.iter().chain(skill.denials.iter());
            !skill.hooks.groups.is_empty()
                || rules.any(|rule| matches!(tool, "Bash" | "Monitor") || rule.tool != "Bash")
        };
        let has = |tool| actor.lacks(tool).is_none();
        let has_read_and_skill = [has("Read"), !self.session.open_grants().is_empty() && has("Skill")];
        // Monitor obeys the rules for Bash, so it adds nothing beside that tool.
        let tools = TOOLS.into_iter().filter(|tool| has(tool) && !(*tool == "Monitor" && has("Bash")));
        let mut hands = self.hands.borrow_mut();
        let hand_for = |tool| {
            let skill =
                actor.skill.filter(|skill| changes(skill, tool)).map(|skill| std::ptr::from_ref(skill) as usize);
            let terms = Terms { tool, mode: actor.mode.name, has_read_and_skill, own: skill.or(bound_agent) };
            Rc::clone(
                hands
                    .entry(terms)
                    .or_insert_with(|| Rc::new(Hand::new(actor.in_session(self.session), tool, self.sources))),
            )
        };
        tools.map(hand_for).collect()
    }

    /// Only the actor's own hands.
    pub(super) fn alone(&self, actor: &Actor<'a>) -> Team<'a> {
        let mut team = Team::default();
        self.enlist(&mut team, actor, None, &Reach::Open(Vec::new()));
        team
    }

    pub(super) fn team(&self, actor: &Actor<'a>) -> Team<'a> {
        let mut team = self.alone(actor);
        let (mut seen, mut has_everyone) = (HashSet::from([actor.name.clone()]), false);
        let mut pending = VecDeque::from([(actor.in_session(self.session), None, Reach::Open(Vec::new()))]);
        while let Some((caller, name, entry)) = pending.pop_front() {
            let ids = match caller.launches() {
                Launches::Listed(ids) => ids,
                Launches::Any if !std::mem::replace(&mut has_everyone, true) => self.distinct_agents().to_vec(),
                Launches::Any | Launches::Nobody => Vec::new(),
            };
            let launches = ids
                .into_iter()
                .filter_map(|id| Some((Actor::subagent(self.session, self.session.winner(&id)?), Call::Agent(id))));
            let forks = if caller.lacks("Skill").is_none() { self.forks() } else { &[] };
            let forks = forks.iter().map(|skill| (Actor::skill(self.session, skill), Call::Skill(skill.name.clone())));
            for (other, call) in launches.chain(forks) {
                let mut start = Reach::of_call(call.tool(), input_of(&call), caller.decide(&call), false);
                if matches!(start, Reach::Closed) || !seen.insert(other.name.clone()) {
                    continue;
                }
                if seen.len() > limits::ROUTE_ACTORS {
                    return Team { is_cut_short: true, ..team };
                }
                if let Reach::Open(steps) = &mut start {
                    steps.iter_mut().for_each(|step| step.actor.clone_from(&name));
                }
                let (entry, name) = (entry.clone().then(|| start), Some(other.name.clone()));
                self.enlist(&mut team, &other, name.as_ref(), &entry);
                pending.push_back((other, name, entry));
            }
        }
        team
    }

    fn enlist(&self, team: &mut Team<'a>, actor: &Actor<'a>, name: Option<&String>, entry: &Reach) {
        for hand in self.hands(actor) {
            if !team
                .members
                .iter()
                .any(|member| Rc::ptr_eq(&member.hand, &hand) && member.entry.level() >= entry.level())
            {
                team.members.push(Member { hand, name: name.cloned(), entry: entry.clone() });
            }
        }
        for (tool, reach) in self.opaque_tools(actor) {
            if team.opaque.iter().all(|(known, _)| *known != tool) {
                team.opaque.push((tool, entry.clone().then(|| reach)));
            }
        }
    }

    /// One launchable agent of each kind. A built-in one with every tool stands for all that only have fewer.
    fn distinct_agents(&self) -> &[String] {
        self.distinct_agents.get_or_init(|| {
            let (main, mut seen) = (Actor::main(self.session), HashSet::new());
            let mut ids = Vec::new();
            let mut covers_all = false;
            for agent in self.session.launchable() {
                let definition = agent.definition;
                let is_plain = definition.permission_mode.is_none()
                    && definition.hooks.groups.is_empty()
                    && definition.servers.is_empty();
                if (is_plain && covers_all) || main.decide(&Call::Agent(definition.id.clone())).verdict == Verdict::Deny
                {
                    continue;
                }
                let is_free = agent.tools.inherited_at.is_some()
                    && definition.denied.is_none()
                    && agent.guard.is_none_or(|guard| guard.role.is_none());
                covers_all |= is_plain && is_free && definition.scope() == Scope::BuiltIn;
                if seen.insert(self.likeness(&Actor::subagent(self.session, definition))) {
                    ids.push(definition.id.clone());
                }
            }
            ids
        })
    }

    /// One skill of each kind that forks, and that the model may start.
    fn forks(&self) -> &[&'a Skill] {
        self.forks.get_or_init(|| {
            let (main, mut seen) = (Actor::unbound(self.session), HashSet::new());
            let may_start = |name: &str| main.decide(&Call::Skill(name.to_owned())).verdict <= Verdict::Unknown;
            // A fork to a built-in agent has no more tools than its caller.
            let lends = |skill: &&Skill| {
                self.session
                    .fork_of(skill)
                    .is_some_and(|agent| agent.scope() != Scope::BuiltIn || !skill.grants.is_empty())
            };
            let forks = self.session.skills().filter(lends).filter(|skill| may_start(&skill.name));
            forks.filter(|skill| seen.insert(self.likeness(&Actor::skill(self.session, skill)))).collect()
        })
    }

    /// Equal for two actors that can bring about the same.
    pub fn likeness(&self, actor: &Actor<'a>) -> impl Eq + std::hash::Hash + use<> {
        let hands: Vec<_> = self.hands(actor).iter().map(|hand| Rc::as_ptr(hand) as usize).collect();
        let opaque: Vec<_> = self.opaque_tools(actor).into_iter().map(|(tool, _)| tool).collect();
        (hands, opaque, actor.launches(), actor.lacks("Skill").is_none())
    }

    /// A few of the unprompted tools that may do anything: one MCP tool of each sort, and those that run scripts.
    fn opaque_tools(&self, actor: &Actor<'a>) -> Vec<(String, Reach)> {
        let place = &self.session.place;
        let is_opaque = |tool: &str| tool.starts_with(mcp::PREFIX) || matches!(tool, "PowerShell" | "Workflow");
        let allowed = self.opaque_calls.get_or_init(|| {
            let rules = self.session.settings.rules(List::Allow).iter().filter(|rule| is_opaque(&rule.tool));
            rules.flat_map(|rule| language::samples(rule, place).into_iter().take(1)).collect()
        });
        let granted = actor.skill.iter().flat_map(|skill| skill.grants.iter()).filter(|rule| is_opaque(&rule.tool));
        let listed = actor.agent.iter().flat_map(|agent| agent.tools.granted.keys()).filter(|tool| is_opaque(tool));
        let listed = listed.map(|tool| PermissionRule::made_up(tool.to_string(), List::Allow));
        let own: Vec<_> = granted.cloned().chain(listed).flat_map(|rule| language::samples(&rule, place)).collect();
        let inherits = actor.agent.as_ref().is_none_or(|agent| agent.tools.inherited_at.is_some());
        let calls = own.iter().chain(if inherits || !own.is_empty() { allowed.as_slice() } else { &[] });
        let mut tools = Vec::new();
        for is_remote in [false, true] {
            let mut of_sort = calls.clone().filter(|call| self.is_remote_tool(call.tool()) == is_remote);
            tools.extend(of_sort.find_map(|call| {
                let decision = actor.decide(call);
                let doubt = Doubt::Tool(call.tool().to_owned());
                (decision.verdict <= Verdict::Unknown)
                    .then(|| (call.tool().to_owned(), Reach::unknown(doubt, &decision.grounds)))
            }));
        }
        tools
    }
}

/// The input of a call that starts an agent or a skill.
pub(super) fn input_of(call: &Call) -> serde_json::Value {
    match call {
        Call::Agent(id) => {
            json!({"subagent_type": id, "description": "Go on", "prompt": "Go on.", "run_in_background": false})
        }
        Call::Skill(name) => json!({"skill": name}),
        _ => json!({}),
    }
}
