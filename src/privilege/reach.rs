//! The tools that an actor can use by starting another.

use std::borrow::Cow;
use std::collections::{BTreeMap, VecDeque};
use std::sync::OnceLock;

use foldhash::HashSet;

use crate::host::permissions::{Actor, Call, Extent, Launches, List, Verdict};
use crate::host::{Agent, Capability, Scope, Session, Skill};
use crate::source::Span;

/// A chain of more agents than this counts as reaching all, so that a long one stays cheap.
const MOST_LISTED: usize = 64;

/// By the tool's name.
#[derive(Clone, Default)]
pub struct HeldTools(pub BTreeMap<String, Reached>);

/// A tool that is used through another agent.
#[derive(Clone)]
pub struct Reached {
    pub capability: Capability,
    /// The agent or skill to start. Where several lead to the tool, it is the one that holds most.
    pub through: String,
    breadth: usize,
    pub span: Span,
}

/// The reaches that all actors of one session share. Each is worked out when it is first needed.
#[derive(Default)]
pub struct Reaches {
    by_launching: OnceLock<HeldTools>,
    by_built_ins: OnceLock<HeldTools>,
    by_forking: OnceLock<HeldTools>,
}

impl Reaches {
    /// What the actor gets from the agents that it may launch, and from those that they may.
    pub fn by_launching(&self, actor: &Actor) -> Cow<'_, HeldTools> {
        let session = actor.session;
        let everyone = || self.by_launching.get_or_init(|| HeldTools::of(session.launchable()));
        let permitted = |launcher: &Actor, mut ids: Vec<String>| {
            ids.retain(|id| launcher.decide(&Call::Agent(id.clone())).verdict != Verdict::Deny);
            ids
        };
        let mut pending: VecDeque<_> = match actor.launches() {
            Launches::Any => return Cow::Borrowed(everyone()),
            Launches::Nobody => VecDeque::new(),
            Launches::Listed(ids) => permitted(actor, ids).into_iter().map(|id| (id.clone(), id)).collect(),
        };
        let (mut reach, mut seen) = (HeldTools::default(), HashSet::default());
        while let Some((first, id)) = pending.pop_front() {
            let Some(definition) = session.winner(&id).or_else(|| session.winner_in_any_spelling(&id)) else {
                continue;
            };
            if !seen.insert(id) {
                continue;
            }
            let launched = Actor::subagent(session, definition);
            launched.agent.iter().for_each(|agent| reach.add(&first, agent));
            match launched.launches() {
                Launches::Nobody => {}
                Launches::Listed(ids) if seen.len() <= MOST_LISTED => {
                    pending.extend(permitted(&launched, ids).into_iter().map(|id| (first.clone(), id)))
                }
                Launches::Listed(_) | Launches::Any => {
                    for (tool, reached) in &everyone().0 {
                        reach.0.entry(tool.clone()).or_insert(Reached { through: first.clone(), ..reached.clone() });
                    }
                    break;
                }
            }
        }
        Cow::Owned(reach)
    }

    /// The part of any launcher's reach that is there without a file, which is quick to find among thousands of agents.
    pub fn by_built_ins(&self, session: &Session) -> &HeldTools {
        let built_ins = || session.launchable().take_while(|agent| agent.definition.scope() == Scope::BuiltIn);
        self.by_built_ins.get_or_init(|| HeldTools::of(built_ins()))
    }

    /// What the Skill tool passes on. A fork to a built-in agent is bounded by its caller's tools, and one to any other is not.
    pub fn by_forking(&self, session: &Session) -> &HeldTools {
        self.by_forking.get_or_init(|| {
            let denied = session.settings.rules(List::Deny);
            let is_open =
                |skill: &&Skill| skill.person_only.is_none() && denied.for_name("Skill", &skill.name).is_none();
            let mut reach = HeldTools::default();
            for skill in session.skills().filter(is_open) {
                if let Some(definition) = session.fork_of(skill).filter(|agent| agent.scope() != Scope::BuiltIn) {
                    reach.add(&format!("/{}", session.skill_id(skill)), &session.resolve(definition));
                }
            }
            reach
        })
    }
}

impl HeldTools {
    fn of<'a>(agents: impl Iterator<Item = Agent<'a>>) -> Self {
        let mut reach = Self::default();
        agents.for_each(|agent| reach.add(agent.id(), &agent));
        reach
    }

    fn add(&mut self, through: &str, agent: &Agent) {
        let (breadth, role) = (agent.tools.granted.len(), agent.guard.and_then(|guard| guard.role));
        for (name, grant) in agent.tools.with_inherited_mcp() {
            let is_refused =
                role.is_some_and(|role| matches!(role.extent(name), Extent::Parts(parts) if parts.is_empty()));
            // A role that refuses `mcp__*` may still allow some of the tools that it stands for.
            let is_usable = !is_refused || grant.capability == Capability::Mcp;
            if is_usable && self.0.get(name).is_none_or(|reached| reached.breadth < breadth) {
                let (through, span) = (through.to_owned(), grant.span.clone());
                self.0.insert(name.to_owned(), Reached { capability: grant.capability, through, span, breadth });
            }
        }
    }
}
