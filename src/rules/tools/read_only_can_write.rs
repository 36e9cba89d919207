use crate::host::{Cause, Grant};
use crate::rules::prelude::*;
use crate::syntax::prose;

declare_rule! {
    id: "read-only-can-write",
    group: Tools,
    severity: Warning,
    checks: [Agent(check)],
    superseded_by: [SameFile(super::restriction_ignored::RULE), SamePlace(crate::rules::memory::memory_grants_write::RULE)],
}

fn check(agent: &Agent, _: &Context) -> Option<Finding> {
    let definition = agent.definition;
    // An author who removes Write and Edit from the inherited tools has kept the promise for all but notebooks.
    let writes =
        |name: &&str| CATALOG.memory.tools.iter().any(|tool| tool == name) || agent.tools.inherited_at.is_none();
    let held = agent.tools.granted.iter().filter(|(name, grant)| grant.capability == Capability::Write && writes(name));
    // What the author listed comes first. The guard confines what `memory` adds.
    let (from_memory, own): (Vec<_>, Vec<_>) = held.partition(|(_, grant)| grant.cause == Cause::Memory);
    let held = if own.is_empty() && agent.guard.is_none() { from_memory } else { own }.into_iter();
    let (tools, grants): (Vec<&str>, Vec<&Grant>) = held.unzip();
    let grant = grants.first()?;
    if tools.iter().all(|tool| agent.parts().get(tool).is_some()) {
        return None;
    }

    let prompt = definition.prompt();
    let description = definition.field("description").map(|field| (definition.value_span(field), true));
    let claim = description.into_iter().chain([(prompt.clone(), false)]).find_map(|(span, is_description)| {
        let claim = prose::read_only_claim(span.text(), is_description)?;
        Some(span.part(claim))
    })?;
    if prose::asks_for_a_file(prompt.text()) {
        return None;
    }
    let (label, help) = match grant.cause {
        Cause::Inherited => ("it inherits every tool", "list what it needs, such as `tools: Read, Grep, Glob`"),
        Cause::Memory => {
            ("this lets it change any file", "confine it with `lineup-lint guard --install`, or remove `memory`")
        }
        _ => ("this lets it change files", "remove those tools, since a prompt is not enforced"),
    };
    let message = format!("{} is said to be read-only, but holds {}", code(agent.id()), all_of(&tools));
    let finding =
        Finding::new(&RULE, grant.span, message).label(label).related([&claim], "it is called read-only here");
    Some(finding.help(help).subjects(tools))
}
