//! A skill is no way round an agent's list.

use super::{Obstacle, Refusal, refusal};
use crate::host::permissions::language::{Coverage, coverage};
use crate::host::permissions::{Bounds, Call, Extent, RuleSet};
use crate::host::{Agent, Capability, Scope, Session};

/// Why the guard refuses to let an agent start a skill with these arguments, if it does.
pub fn skill_refusal(
    session: &Session,
    agent: &Agent,
    role: Option<&dyn Bounds>,
    name: &str,
    arguments: &str,
) -> Option<Refusal> {
    let (skill, place) = (session.skill(name)?, &session.place);
    let by_command = skill.injected.iter().find_map(|command| {
        let line = skill.filled_in(&command.value, arguments, place);
        let refusal = refusal(Some(agent), role, &Call::command(&line), place, &place.cwd)?;
        Some(Refusal { obstacle: Obstacle::Injected(Box::new(refusal.obstacle.clone())), ..refusal })
    });
    by_command.or_else(|| {
        let fork = session.resolve(session.fork_of(skill)?);
        // A built-in agent gets no tool that its caller lacks, but it gets each one whole.
        let gives_tools = |tool: &str| fork.definition.scope() != Scope::BuiltIn || agent.tools.holds(tool);
        let mut tools = fork
            .tools
            .with_inherited_mcp()
            .filter(|(tool, grant)| grant.capability != Capability::None && gives_tools(tool));
        tools.find_map(|(tool, _)| {
            let mut all_bounds = [(Some(agent as &dyn Bounds), false), (role, true)].into_iter();
            all_bounds.find_map(|(bounds, is_by_role)| {
                let Extent::Parts(allowed) = bounds?.extent(tool) else { return None };
                let listed: RuleSet = allowed.iter().cloned().collect();
                let is_within = match fork.extent(tool) {
                    Extent::Whole => false,
                    Extent::Parts(parts) => {
                        parts.iter().all(|part| matches!(coverage(part, &[&listed], place), Coverage::Covered))
                    }
                };
                let obstacle = Obstacle::Fork { agent: fork.id().to_owned(), tool: tool.to_owned() };
                (!is_within).then(|| Refusal {
                    is_by_role,
                    obstacle,
                    allowed,
                    memory: None,
                    span: bounds.and_then(Bounds::span).cloned(),
                })
            })
        })
    })
}
