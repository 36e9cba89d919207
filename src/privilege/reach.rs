use std::collections::BTreeMap;

use crate::host::permissions::{List, ListBounds};
use crate::host::{Agent, Capability, Scope, Session, Skill};
use crate::source::Span;

/// A chain of more agents than this counts as reaching all, so that a long one stays cheap.
const MOST_LISTED: usize = 64;

/// The tools that an agent can use by launching others. No list of its own narrows that, so a session has one reach.
pub struct Reach(pub BTreeMap<String, Reached>);

/// A tool that is used through another agent.
pub struct Reached {
    pub capability: Capability,
    /// Of the agents or skills that hold the tool, the one that holds most.
    pub through: String,
    breadth: usize,
    pub span: Span,
}

impl Reach {
    pub fn of<'a>(launchable: impl Iterator<Item = Agent<'a>>) -> Self {
        Self::through(launchable.map(|agent| (agent.id().to_owned(), agent)))
    }

    /// Under the guard, that of an agent which lists whom it launches. `None` if it, or one of them, may launch any.
    pub fn of_list(agent: &Agent, session: &Session) -> Option<Self> {
        let listed = |agent: &Agent| -> Option<Vec<String>> {
            let Some(_) = agent.tools.spawning() else { return Some(Vec::new()) };
            let bounds = ListBounds::new(agent);
            Some(bounds.parts.get("Agent")?.iter().filter_map(|rule| Some(rule.specifier()?.to_owned())).collect())
        };
        let (mut pending, mut reached) = (listed(agent)?, BTreeMap::new());
        while let Some(id) = pending.pop() {
            if reached.len() > MOST_LISTED {
                return None;
            }
            if let Some(definition) = session.winner(&id).filter(|_| !reached.contains_key(&id)) {
                let agent = session.resolve(definition);
                pending.extend(listed(&agent)?);
                reached.insert(id, agent);
            }
        }
        Some(Self::through(reached.into_iter()))
    }

    /// What the Skill tool passes on. A fork to a built-in agent is bounded by its caller's tools, and one to any other is not.
    pub fn of_forks(session: &Session) -> Self {
        let is_open = |skill: &&Skill| {
            skill.person_only.is_none() && session.settings.rules(List::Deny).for_name("Skill", &skill.name).is_none()
        };
        let forks = session.skills().filter(|skill| skill.fork.is_some()).filter(is_open).filter_map(|skill| {
            let definition = session.fork_of(skill).filter(|definition| definition.scope() != Scope::BuiltIn)?;
            Some((format!("/{}", session.skill_id(skill)), session.resolve(definition)))
        });
        Self::through(forks)
    }

    fn through<'a>(agents: impl Iterator<Item = (String, Agent<'a>)>) -> Self {
        let mut tools = BTreeMap::new();
        for (through, agent) in agents {
            for (name, grant) in agent.tools.with_inherited_mcp() {
                let breadth = agent.tools.granted.len();
                if tools.get(name).is_none_or(|reached: &Reached| reached.breadth < breadth) {
                    let reached = Reached {
                        capability: grant.capability,
                        through: through.clone(),
                        span: grant.span.clone(),
                        breadth,
                    };
                    tools.insert(name.to_owned(), reached);
                }
            }
        }
        Self(tools)
    }
}
