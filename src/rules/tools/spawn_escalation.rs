use std::borrow::Cow;

use crate::host::permissions::{Actor, Launches};

use crate::rules::prelude::*;

declare_rule! {
    id: "spawn-escalation",
    group: Tools,
    severity: Warning,
    checks: [Agent(check), Agent(check_forks)],
}

fn check(agent: &Agent, context: &Context) -> Option<Finding> {
    let grant = agent.tools.spawning()?;
    let lacking = lacking(agent);
    let has_list = agent.tools.fates.iter().any(|(entry, _)| entry.span == *grant.span && entry.specifier().is_some());
    if lacking.is_empty() || (has_list && context.session.main_agent().is_some_and(|main| main.id == agent.id())) {
        return None;
    }
    let actor = Actor::subagent(&context.session, agent.definition);
    // Under the guard, the author has chosen whom it launches.
    let is_chosen = actor.launches() != Launches::Any;
    let built_in = context.reaches.by_built_ins(&context.session);
    let gives_all = lacking.iter().all(|lacked| built_in.0.values().any(|reached| reached.capability == *lacked));
    let reach = if gives_all && !is_chosen { Cow::Borrowed(built_in) } else { context.reaches.by_launching(&actor) };
    let gained: Vec<_> = reach.0.iter().filter(|(_, reached)| lacking.contains(&reached.capability)).collect();
    let (through, tools) = (&gained.first()?.1.through, gained.iter().map(|(name, _)| *name));
    let message = format!(
        "{} can use {} by launching another agent, such as {}",
        code(agent.id()),
        all_of(tools.clone()),
        code(through)
    );
    let label = match (is_chosen, has_list) {
        (true, _) => "it lists an agent that holds more",
        (_, true) => "without the guard, the list in parentheses binds only a main agent",
        _ => "it can launch any agent",
    };
    let mut listed = agent.tools.fates.iter().flat_map(|(entry, _)| entry.named_agents());
    let held = agent.tools.capabilities();
    // An author who gives an agent a way to change things, and a bare `Agent` too, did not mean to confine it.
    let is_trusted = !has_list && (held.contains(&Capability::Write) || held.contains(&Capability::Shell));
    let is_meant = is_chosen || is_trusted || listed.any(|name| name.value == through);
    let finding = Finding::new(&RULE, grant.span, message).label(label).subjects(tools);
    Some(
        finding
            .help(
                "take away `Agent`, or list only narrow agents as `Agent(a, b)` and run `lineup-lint guard --install`",
            )
            .noted_if(is_meant),
    )
}

fn check_forks(agent: &Agent, context: &Context) -> Option<Finding> {
    let (Some(grant), None) = (agent.tools.granted.get("Skill"), agent.tools.spawning()) else { return None };
    let (reach, lacking) = (context.reaches.by_forking(&context.session), lacking(agent));
    let gained: Vec<_> = reach.0.iter().filter(|(_, reached)| lacking.contains(&reached.capability)).collect();
    let (first, tools) = (gained.first()?.1, gained.iter().map(|(name, _)| *name));
    let message = format!(
        "{} can use {} by calling a skill, such as {}",
        code(agent.id()),
        all_of(tools.clone()),
        code(&first.through)
    );
    let finding =
        Finding::new(&RULE, grant.span, message).label("a skill that forks to an agent gets that agent's tools");
    Some(
        finding
            .related([&first.span], "which holds this")
            .help("take away `Skill`, or set `disable-model-invocation: true` in the skill")
            .subjects(tools),
    )
}

fn lacking(agent: &Agent) -> Vec<Capability> {
    let held = agent.tools.capabilities();
    // A shell reaches the web anyway.
    let is_new = |capability: &Capability| {
        !held.contains(capability) && (*capability != Capability::Web || !held.contains(&Capability::Shell))
    };
    [Capability::Write, Capability::Shell, Capability::Web].into_iter().filter(is_new).collect()
}
