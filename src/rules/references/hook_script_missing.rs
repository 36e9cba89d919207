use std::collections::BTreeMap;

use crate::project::{HookScript, ScriptState};
use crate::rules::prelude::*;

declare_rule! {
    id: "hook-script-missing",
    group: References,
    severity: Warning,
    checks: [Context(check)],
superseded_by: [SamePlace(crate::rules::loading::path_case::RULE)],
}

fn check(context: &Context) -> Vec<Finding> {
    // One script often serves every event.
    let mut by_script = BTreeMap::<_, Vec<_>>::new();
    for (_, handler) in context.hooks().flat_map(|hooks| hooks.handlers()) {
        for HookScript { script, state, .. } in context.scripts.of(handler) {
            let exists = match state {
                ScriptState::Missing => false,
                ScriptState::NotExecutable => true,
                ScriptState::Text(_) | ScriptState::Opaque => continue,
            };
            let mut words = handler.words();
            let Some(word) = words.find(|word| word.value.contains(&script.written)).or(handler.command.as_ref())
            else {
                continue;
            };
            by_script
                .entry((word.span.path(), &script.written, exists))
                .or_default()
                .push(only(&word.span, &script.written));
        }
    }
    let findings = by_script.into_iter().filter_map(|((_, written, exists), spans)| {
        let (first, others) = spans.split_first()?;
        let (cause, help) = match exists {
            true => ("is not executable", "run `chmod +x` on it and commit that, or name its interpreter"),
            false => ("does not exist", "correct the path, or commit the script"),
        };
        let finding = Finding::new(&RULE, first, format!("a hook cannot do its work: {} {cause}", code(written)));
        Some(finding.related(others.iter().take(2), "also run here").help(help).subject(written))
    });
    findings.collect()
}
