//! Who launches or forks to whom, in Mermaid.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use foldhash::HashMap;

use crate::groups::grouped;
use crate::host::permissions::{Actor, Launches};
use crate::host::{Capability, Scope};
use crate::privilege::Memories;
use crate::text::{count, printable, shortened};

/// With more actors than this, those that are alike share a node.
const MOST_SINGLE: usize = 16;
const NAME_CHARS: usize = 48;
/// The node that stands for every agent, so that many launchers and many agents need few arrows.
const HUB: &str = "any";

pub(super) fn write(actors: &[Actor], out: &mut dyn Write) -> io::Result<()> {
    let is_drawn = |actor: &&Actor| actor.skill.is_none_or(|skill| skill.fork.is_some());
    let actors: Vec<_> = actors.iter().filter(is_drawn).collect();
    let groups = grouped(&actors, |actor| {
        let name = (actors.len() <= MOST_SINGLE || actor.name == "main").then_some(actor.name.as_str());
        let is_callable = actor.skill.map(|skill| skill.person_only.is_none() && has_own_tools(actor));
        (name, is_callable, capabilities(actor), actor.launches(), is_launchable(actor), holds_skill(actor))
    });
    let mut nodes = HashMap::default();
    writeln!(out, "```mermaid\nflowchart LR")?;
    for (at, ((.., held, _, _, _), members)) in groups.iter().enumerate() {
        let first = members[0];
        let names = match members.len() {
            1 => label(&first.name),
            all => format!(
                "{} such as {}",
                count(all, if first.skill.is_some() { "skill" } else { "agent" }),
                label(&first.name)
            ),
        };
        writeln!(
            out,
            "  n{at}[\"{names}<br>{}\"]",
            if held.len() == Capability::ALL.len() { "everything".to_owned() } else { listed(held) }
        )?;
        nodes.extend(
            members
                .iter()
                .filter(|actor| actor.skill.is_none() && actor.is_subagent)
                .filter_map(|actor| Some((actor.agent.as_ref()?.id(), at))),
        );
    }

    let targets: Vec<_> = groups.iter().enumerate().filter(|(_, ((.., is_launchable, _), _))| *is_launchable).collect();
    let in_reach: BTreeSet<_> = targets.iter().flat_map(|(_, ((_, _, held, ..), _))| held).copied().collect();
    let mut arrows = BTreeMap::new();
    for (at, ((_, is_callable, held, launches, _, holds_skill), members)) in groups.iter().enumerate() {
        let mut arrow = |to: String, plain: &'static str, reached: &BTreeSet<Capability>| {
            let gained: BTreeSet<_> = reached.difference(held).copied().collect();
            arrows.insert(
                (at, to),
                if gained.is_empty() { plain.to_owned() } else { format!("== \"gains {}\" ==>", listed(&gained)) },
            );
        };
        let node_of = |id: &str| nodes.get(id).map(|&to| (format!("n{to}"), &groups[to].0.2));
        match launches {
            _ if is_callable.is_some() => {
                members
                    .iter()
                    .filter_map(|skill| node_of(skill.agent.as_ref()?.id()))
                    .for_each(|(to, _)| arrow(to, "-.->", held));
                continue;
            }
            Launches::Nobody => {}
            Launches::Any => arrow(HUB.to_owned(), "-->", &in_reach),
            Launches::Listed(ids) => {
                ids.iter().filter_map(|id| node_of(id)).for_each(|(to, reached)| arrow(to, "-->", reached))
            }
        }
        for (to, ((_, is_callable, offered, ..), _)) in groups.iter().enumerate() {
            if *holds_skill && *is_callable == Some(true) && !offered.is_subset(held) {
                arrow(format!("n{to}"), "-->", offered);
            }
        }
    }
    let memories = actors.first().map(|actor| Memories::of(actor.session)).filter(|memories| !memories.is_empty());
    let writers = actors
        .iter()
        .filter(|actor| actor.is_subagent && actor.skill.is_none())
        .filter_map(|actor| actor.agent.as_ref());
    let crossings = writers.filter_map(|writer| {
        Some((nodes.get(writer.id())?, nodes.get(memories.as_ref()?.crossing(writer.definition)?.owner.id())?))
    });
    for (from, to) in crossings.collect::<BTreeSet<_>>() {
        writeln!(out, "  n{from} == \"writes its memory\" ==> n{to}")?;
    }
    arrows.iter().try_for_each(|((from, to), arrow)| writeln!(out, "  n{from} {arrow} {to}"))?;
    if arrows.keys().any(|(_, to)| to == HUB) {
        writeln!(out, "  {HUB}((\"any agent\"))")?;
        targets.iter().try_for_each(|(to, _)| writeln!(out, "  {HUB} --> n{to}"))?;
    }
    writeln!(out, "```")
}

fn capabilities(actor: &Actor) -> BTreeSet<Capability> {
    actor.agent.as_ref().map_or_else(|| Capability::ALL.into(), |agent| agent.tools.capabilities())
}

fn is_launchable(actor: &Actor) -> bool {
    actor.is_subagent && actor.skill.is_none() && actor.agent.as_ref().is_some_and(|agent| agent.launches())
}

fn holds_skill(actor: &Actor) -> bool {
    actor.agent.as_ref().is_none_or(|agent| agent.tools.holds("Skill"))
}

/// A fork to a built-in agent is bounded by its caller's tools.
fn has_own_tools(skill: &Actor) -> bool {
    skill.agent.as_ref().is_some_and(|agent| agent.definition.scope() != Scope::BuiltIn)
}

fn listed(capabilities: &BTreeSet<Capability>) -> String {
    let names: Vec<_> = capabilities.iter().map(|capability| capability.name()).collect();
    if names.is_empty() { "nothing".to_owned() } else { names.join(", ") }
}

/// Mermaid reads Markdown, HTML, icons and formulas in a label, so all but plain characters become entities.
fn label(name: &str) -> String {
    let text = printable(&shortened(name, NAME_CHARS)).into_owned();
    let is_plain = |at: usize, character: char| character.is_alphanumeric() || (at > 0 && character == '-');
    let escaped = text.char_indices().map(|(at, character)| match character {
        _ if is_plain(at, character) => character.to_string(),
        // Formulas are looked for after entities are decoded.
        '$' => "#36;<wbr>".to_owned(),
        _ => format!("#{};", u32::from(character)),
    });
    escaped.collect()
}
