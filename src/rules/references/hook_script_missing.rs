use std::collections::BTreeMap;
use std::path::Path;

use crate::programs::has_code_name;
use crate::project::{HookScript, ScriptState};
use crate::rules::prelude::*;
use crate::syntax::shell::Line;

declare_rule! {
    id: "hook-script-missing",
    group: References,
    severity: Warning,
    checks: [Context(check), Context(check_backslashes)],
superseded_by: [SamePlace(crate::rules::loading::path_case::RULE)],
}

fn check(context: &Context) -> Vec<Finding> {
    // One script often serves every event.
    let mut by_script = BTreeMap::<_, Vec<_>>::new();
    for (_, handler) in context.hooks().flat_map(|hooks| hooks.handlers()) {
        for HookScript { script, state, .. } in context.scripts.of(handler) {
            let fault = match state {
                ScriptState::Missing => ("does not exist", "correct the path, or commit the script"),
                ScriptState::NotExecutable => {
                    ("is not executable", "run `chmod +x` on it and commit that, or name its interpreter")
                }
                ScriptState::NotAFile => ("is not a regular file", "put the script there, or correct the path"),
                ScriptState::HasCarriageReturns => (
                    "has CRLF line ends, which a Unix shell cannot run",
                    "save it with LF, and add `*.sh text eol=lf` to .gitattributes",
                ),
                ScriptState::Text(_) | ScriptState::Opaque => continue,
            };
            let mut words = handler.words();
            let Some(word) = words.find(|word| word.value.contains(&script.written)).or(handler.command.as_ref())
            else {
                continue;
            };
            by_script
                .entry((word.span.path(), &script.written, fault))
                .or_default()
                .push(only(&word.span, &script.written));
        }
    }
    let findings = by_script.into_iter().filter_map(|((_, written, (cause, help)), spans)| {
        let (first, others) = spans.split_first()?;
        let finding = Finding::new(&RULE, first, format!("a hook cannot do its work: {} {cause}", code(written)));
        Some(finding.related(others.iter().take(2), "also run here").help(help).subject(written))
    });
    findings.collect()
}

/// Hooks run in a Unix shell on Windows too, and that shell takes a backslash outside quotes as an escape.
fn check_backslashes(context: &Context) -> Vec<Finding> {
    let handlers = context
        .hooks()
        .flat_map(|hooks| hooks.handlers())
        .filter(|(_, handler)| handler.arguments.is_none() && !handler.is_for_powershell);
    let commands =
        handlers.filter_map(|(_, handler)| handler.command.as_ref()).filter(|command| command.value.contains('\\'));
    let findings = commands.filter_map(|command| {
        let line = Line::parse(&command.value);
        let mut words = line.commands.iter().flat_map(|command| &command.words);
        let word = words.find(|word| {
            let written = line.slice(&word.range);
            let has_separator = written
                .split('\\')
                .skip(1)
                .any(|rest| rest.starts_with(|next: char| next.is_alphanumeric() || next == '.'));
            has_separator
                && !word.text.contains('\\')
                && word.text.contains('.')
                && has_code_name(Path::new(&word.text))
        })?;
        let message = format!(
            "a hook cannot do its work: the shell drops the backslashes, and looks for {}",
            crate::text::command(&word.text)
        );
        Some(
            Finding::new(&RULE, &only(&command.span, ""), message)
                .help("write the path with forward slashes, which work on Windows too")
                .subject(crate::text::masked(&word.text)),
        )
    });
    findings.collect()
}
