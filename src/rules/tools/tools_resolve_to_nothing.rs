use std::collections::BTreeSet;

use super::edits;
use crate::host::{Fate, Layer, Mistake};
use crate::rules::prelude::*;

declare_rule! {
    id: "tools-resolve-to-nothing",
    group: Tools,
    severity: Error,
    checks: [Agent(check)],
}

fn check(agent: &Agent, context: &Context) -> Option<Finding> {
    if !agent.tools.resolve_to_nothing() {
        return None;
    }
    let list = agent.definition.tools.as_ref()?;
    let fates = &agent.tools.fates;
    let unknown = fates.iter().filter(|(_, fate)| matches!(fate, Fate::Unknown));
    let mistakes: Vec<_> = unknown.map(|(entry, _)| (entry, Mistake::of(entry.name()))).collect();
    let denial = fates.iter().find_map(|(_, fate)| match fate {
        Fate::Denied(denial) if denial.in_settings => Some(denial.span),
        _ => None,
    });
    let punctuation = mistakes.iter().find(|(_, mistake)| matches!(mistake, Mistake::Punctuation(_)));
    let renames: Vec<_> = mistakes.iter().filter_map(|(entry, mistake)| Some((*entry, mistake.meant()?))).collect();

    let (help, fix) = match (punctuation.or(mistakes.first()), renames.is_empty()) {
        (Some((_, mistake @ Mistake::Punctuation(_))), _) => {
            (edits::advice(mistake), edits::repunctuation(agent.definition, "tools"))
        }
        (_, false) => {
            let meant: BTreeSet<_> = renames.iter().map(|(_, meant)| code(meant)).collect();
            let edits = renames.iter().filter_map(|(entry, meant)| edits::renaming(entry, meant));
            (
                format!("did you mean {}?", all_of(meant)),
                Some(Fix::meant("use Claude Code's names for the tools", edits)),
            )
        }
        (Some((entry, mistake)), _) => (edits::advice_among_servers(entry.name(), mistake, context).0, None),
        (None, _) => ("list a tool that a subagent can have here, or write `tools: []` for none".to_owned(), None),
    };
    let is_personal = |span: &Span| {
        context.session.settings.files.iter().any(|file| file.path == span.path() && file.layer != Layer::Project)
    };
    let message = format!(
        "Claude Code refuses to launch {}: nothing in its `tools` is a tool that it can have",
        code(agent.id())
    );
    let finding = Finding::new(&RULE, &list.value, message).related(denial, "this denies one of them");
    Some(finding.help(help).fix(fix).softened_if(denial.is_some_and(is_personal)))
}
