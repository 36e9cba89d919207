use foldhash::HashMap;

use crate::privilege::{Crossing, Memories};
use crate::rules::prelude::*;

declare_rule! {
    id: "memory-writable-by-others",
    group: Memory,
    severity: Warning,
    checks: [Context(check)],
}

fn check(context: &Context) -> Vec<Finding> {
    let memories = Memories::of(&context.session);
    if memories.is_empty() {
        return Vec::new();
    }
    // An agent that inherits every tool has nothing to gain.
    let is_limited = |definition: &&Definition| definition.tools.is_some() || definition.denied.is_some();
    let writers = context.definitions().filter(|definition| definition.is_read_whole()).filter(is_limited);
    let mut known = HashMap::default();
    let findings = writers.filter_map(|writer| {
        let find = || memories.crossing(writer);
        let crossing = match context.session.likeness(writer) {
            Some(kind) => known.entry(kind).or_insert_with(find).clone(),
            None => find(),
        };
        finding(writer, &crossing?, context)
    });
    findings.collect()
}

fn finding(writer: &Definition, crossing: &Crossing, context: &Context) -> Option<Finding> {
    let agent = context.session.resolve(writer);
    let grant_of = |wanted: &[Capability]| {
        agent
            .tools
            .with_inherited_mcp()
            .find(|(_, grant)| wanted.contains(&grant.capability))
            .map(|(_, grant)| grant.span.clone())
    };
    let (writing, reading) = (grant_of(&[Capability::Write])?, grant_of(&[Capability::Web, Capability::Mcp]));
    let (owner, gained) =
        (code(crossing.owner.id()), all_of(crossing.gained.iter().map(|capability| capability.name())));
    let message = format!("{} can leave instructions in the memory of {owner}, which also has {gained}", title(writer));
    let finding = Finding::new(&RULE, &writing, message).label("this lets it write any agent's notes without a prompt");
    let finding = finding
        .related(&reading, "and this brings it text that strangers wrote")
        .related(crossing.owner.memory.map(|memory| &memory.span), "those notes are loaded at each launch");
    let folder = context.session.place.write(crossing.owner.memory_folders(&context.session.place).first()?);
    let help = format!(
        "run `lineup-lint guard --install`, which keeps each agent to its own notes and its list; or deny {}, which stops {owner} too",
        code(&format!("Edit({folder}/**)"))
    );
    Some(finding.help(help).noted_if(reading.is_none()))
}
