use std::collections::BTreeMap;

use crate::host::{Agent, Capability};
use crate::source::Span;

/// The tools that an agent can use by launching others. No list of its own narrows that, so a session has one reach.
pub struct Reach(pub BTreeMap<String, Reached>);

pub struct Reached {
    pub capability: Capability,
    /// Of the agents that hold the tool, the one that holds most.
    pub through: String,
    breadth: usize,
    pub span: Span,
}

impl Reach {
    pub fn of<'a>(launchable: impl Iterator<Item = Agent<'a>>) -> Self {
        let mut tools = BTreeMap::new();
        for agent in launchable {
            for (name, grant) in agent.tools.with_inherited_mcp() {
                let breadth = agent.tools.granted.len();
                if tools.get(name).is_none_or(|reached: &Reached| reached.breadth < breadth) {
                    let reached = Reached {
                        capability: grant.capability,
                        through: agent.id().to_owned(),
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
