use std::collections::BTreeSet;

use foldhash::HashSet;

use super::{edits, entries};
use crate::host::Fate;
use crate::host::tool_name::canonical;
use crate::rules::prelude::*;

declare_rule! {
    id: "tool-duplicate",
    group: Tools,
    severity: Note,
    checks: [Agent(check)],
}

fn check(agent: &Agent, _: &Context) -> Option<Finding> {
    let listed =
        Some(entries::listed(agent)).filter(|listed| listed.iter().any(|(_, fate)| matches!(fate, Fate::Repeated)))?;
    let mut seen = HashSet::default();
    let repeats = listed.iter().enumerate().filter(|(_, (entry, fate))| {
        matches!(fate, Fate::Granted | Fate::Repeated) && !seen.insert((canonical(entry.name()), entry.specifier()))
    });
    let (positions, repeats): (HashSet<_>, Vec<_>) = repeats.map(|(at, (entry, _))| (at, *entry)).unzip();
    let (first, others) = repeats.split_first()?;
    let names: BTreeSet<_> = repeats.iter().map(|entry| canonical(entry.name())).collect();
    let removal = edits::removal(agent.definition.tools.as_ref()?, |at, _| positions.contains(&at));
    let finding =
        Finding::new(&RULE, &first.span, format!("{} lists {} more than once", code(agent.id()), all_of(&names)));
    let finding =
        finding.related(others.iter().map(|entry| &entry.span), "").help("list each tool once").subjects(names);
    Some(finding.fix(removal.map(|edits| Fix::safe("remove the repeats", edits))))
}
