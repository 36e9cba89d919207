use crate::host::hooks::Handler;
use crate::rules::prelude::*;
use crate::source::Spanned;
use crate::syntax::shell::{Expansion, Line, Quoting};

declare_rule! {
    id: "hook-path-unquoted",
    group: Hooks,
    severity: Warning,
    checks: [Context(check)],
}

/// One finding for each file, whose hooks nearly always share the habit.
fn check(context: &Context) -> Vec<Finding> {
    let findings = context.hooks().filter_map(|hooks| {
        let mut places: Vec<_> = hooks.handlers().flat_map(|(_, handler)| unquoted(handler)).collect();
        // Outside a plugin, that variable is empty whatever the quotes.
        let in_settings = context.settings_files.iter().any(|file| std::ptr::eq(&file.hooks, hooks));
        places.retain(|(_, variable, _)| !in_settings || *variable != CATALOG.hooks.plugin_variable);
        let (first, variable, _) = places.first()?;
        let others = places.iter().skip(1).filter(|(span, ..)| span.path() == first.path());
        let edits = places.iter().filter(|(span, _, is_editable)| *is_editable && span.path() == first.path());
        let edits = edits.map(|(span, ..)| Edit::new(span.range.clone(), format!("\\\"{}\\\"", span.text())));
        let hooks = if others.clone().count() == 0 { "this hook fails" } else { "these hooks fail" };
        let finding = Finding::new(&RULE, first, format!("{hooks} wherever the path in `${variable}` has a blank"))
            .label("without quotes, the shell splits it")
            .related(others.map(|(span, ..)| span).take(2), "and here")
            .help(format!("write `\"${variable}\"`"))
            .fix(Fix::meant("put the variable in quotes", edits));
        Some(finding.subject(*variable))
    });
    findings.collect()
}

/// Each place of a path variable outside quotes, its name, and whether `\"` can be written there.
fn unquoted(handler: &Handler) -> Vec<(Span, &'static str, bool)> {
    if handler.arguments.is_some() {
        return Vec::new();
    }
    let Some(Spanned { value: text, span }) = handler.command.as_ref() else {
        return Vec::new();
    };
    let mut places = Vec::new();
    for variable in [&CATALOG.hooks.project_variable, &CATALOG.hooks.plugin_variable] {
        if !text.contains(variable.as_str()) || text.contains("$env:") {
            continue;
        }
        let line = Line::parse(text);
        let is_bare = |expansion: &&Expansion| matches!(expansion, Expansion::Variable { name, quoting: Quoting::Bare, .. } if name == variable);
        let words = line
            .commands
            .iter()
            .filter(|command| command.words.first().is_some_and(|program| program.text != "export"))
            .flat_map(|command| &command.words);
        let bare = words.flat_map(|word| &word.expansions).filter(is_bare).count();
        let spellings = [format!("${variable}"), format!("${{{variable}}}")];
        let mut written: Vec<_> =
            spellings.iter().flat_map(|spelling| span.text().match_indices(spelling.as_str())).collect();
        written.sort_unstable();
        // Where only some are quoted, it is not known here which.
        let is_editable = bare == written.len() && span.text().starts_with('"');
        let spans = written
            .into_iter()
            .map(|(at, found)| span.file.span(span.range.start + at..span.range.start + at + found.len()));
        places.extend(
            spans
                .take(if is_editable { bare } else { bare.min(1) })
                .map(|place| (place, variable.as_str(), is_editable)),
        );
    }
    places
}
