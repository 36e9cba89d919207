use super::{edits, entries};
use crate::host::{Mistake, ToolEntry};
use crate::rules::prelude::*;

declare_rule! {
    id: "tool-unknown",
    group: Tools,
    severity: Warning,
    checks: [Agent(check)],
    superseded_by: [
        SamePlace(super::tools_resolve_to_nothing::RULE),
        SamePlace(super::deny_ineffective::RULE),
    ],
}

fn check(agent: &Agent, context: &Context) -> Vec<Finding> {
    let id = code(agent.id());
    let finding = |entry: &ToolEntry, mistake: Mistake, consequence: &str| {
        let message = format!("{} is not a tool, so {id} {consequence}", code(entry.name()));
        let (help, meant) = edits::advice_among_servers(entry.name(), &mistake, context);
        let fix =
            meant.and_then(|meant| Some(Fix::meant(format!("write `{meant}`"), [edits::renaming(entry, meant)?])));
        Finding::new(&RULE, &entry.name_span(), message).help(help).subject(entry.name()).fix(fix)
    };
    let listed =
        entries::unknown(agent).filter(|(_, mistake)| !matches!(mistake, Mistake::Punctuation(_) | Mistake::Mcp));
    let denied = entries::denied(agent).filter(|list| list.wildcard().is_none()).into_iter();
    let denied = denied.flat_map(|list| entries::unknown_in(list, context));
    let denied = denied.filter(|(_, mistake)| *mistake != Mistake::Mcp);
    // A list of programs or topics is one misunderstanding, so it gets one warning.
    let mut is_told = false;
    let listed = listed.map(|(entry, mistake)| {
        let is_repeat =
            matches!(mistake, Mistake::Program | Mistake::Unfamiliar) && std::mem::replace(&mut is_told, true);
        finding(entry, mistake, "gets nothing from it").noted_if(is_repeat)
    });
    listed.chain(denied.map(|(entry, mistake)| finding(entry, mistake, "loses nothing by it"))).collect()
}
