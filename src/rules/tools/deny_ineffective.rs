use super::{edits, entries};
use crate::host::tool_name::intended_names;
use crate::host::{Mistake, ToolEntry};
use crate::rules::prelude::*;

declare_rule! {
    id: "deny-ineffective",
    group: Tools,
    severity: Error,
    checks: [Agent(check)],
}

fn check(agent: &Agent, context: &Context) -> Vec<Finding> {
    let (Some(list), Some(field)) = (entries::denied(agent), agent.definition.field("disallowedTools")) else {
        return Vec::new();
    };
    let void = |span: &Span, cause: &str, help: &str| {
        let message = format!("the `disallowedTools` of {} removes nothing: {cause}", code(agent.id()));
        vec![Finding::new(&RULE, span, message).help(help.to_owned())]
    };
    if let Some(star) = list.wildcard() {
        return void(
            &star.span,
            "a `*` voids the whole list",
            "name each tool to remove, or write `tools: []` for none at all",
        );
    }
    if field.node.is_truthy() && field.node.text().is_none() && !field.node.is_list() {
        return void(&list.key, &format!("it is {}", field.node.kind()), "write `disallowedTools: Write, Edit`");
    }
    let findings = entries::unknown_in(list, context).filter_map(|(entry, mistake)| {
        let kept = Some(kept_tools(agent, entry, &mistake)).filter(|kept| !kept.is_empty())?;
        let message = format!(
            "{} keeps {}: {} in `disallowedTools` matches no tool",
            code(agent.id()),
            all_of(kept),
            code(&entry.text)
        );
        let (help, fix) = match (&mistake, mistake.meant()) {
            (_, Some(meant)) => (
                edits::advice(&mistake),
                edits::renaming(entry, meant).map(|edit| Fix::meant(format!("deny `{meant}`"), [edit])),
            ),
            (Mistake::Punctuation(_), _) => {
                (edits::advice(&mistake), edits::repunctuation(agent.definition, "disallowedTools"))
            }
            _ => ("patterns do not work here: name each tool".to_owned(), None),
        };
        Some(Finding::new(&RULE, &entry.span, message).help(help).subject(&entry.text).fix(fix))
    });
    findings.collect()
}

/// The tools that an unknown entry was meant to remove, and that the agent holds.
fn kept_tools<'a>(agent: &Agent, entry: &'a ToolEntry, mistake: &Mistake) -> Vec<&'a str> {
    let mut meant: Vec<&str> = match mistake {
        Mistake::Punctuation(_) => {
            let words = entry
                .text
                .split(['(', ')'])
                .flat_map(|part| intended_names(part).into_iter().flatten().map(|range| &part[range]));
            words.collect()
        }
        _ => match glob::Pattern::new(entry.name()) {
            Ok(pattern) if entry.name().contains('*') => {
                CATALOG.usable_tools().filter(|tool| pattern.matches(tool)).collect()
            }
            _ => Vec::from_iter(mistake.meant()),
        },
    };
    meant.retain(|tool| agent.tools.holds(tool));
    meant
}
