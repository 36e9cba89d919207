use std::collections::BTreeMap;
use std::path::Path;

use crate::programs::{PROGRAMS, has_code_name};
use crate::project::{HookScript, ScriptState};
use crate::rules::prelude::*;
use crate::syntax::shell::{Command, Line};

declare_rule! {
    id: "hook-script-missing",
    group: References,
    severity: Warning,
    checks: [Context(check), Context(check_spellings), Context(check_plugin_root)],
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

/// Paths that the shell does not read as their author meant. Hooks run in a Unix shell on Windows too.
fn check_spellings(context: &Context) -> Vec<Finding> {
    let handlers = context
        .hooks()
        .flat_map(|hooks| hooks.handlers())
        .filter(|(_, handler)| handler.arguments.is_none() && !handler.is_for_powershell);
    let commands = handlers.filter_map(|(_, handler)| handler.command.as_ref());
    let findings = commands.filter(|command| command.value.contains(['\\', '~', '%'])).filter_map(|command| {
        let line = Line::shared(&command.value);
        // `cmd` and PowerShell expand their own arguments, and a message is no path.
        let is_plain = |command: &&Command| {
            command.words.first().is_some_and(|program| {
                !PROGRAMS.is_windows_shell(&program.text)
                    && !["echo", "printf", "grep"].contains(&program.text.as_str())
            })
        };
        let words = line.commands.iter().filter(is_plain).flat_map(|command| &command.words);
        let mut scripts = words.filter(|word| word.text.contains('.') && has_code_name(Path::new(&word.text)));
        let (word, (cause, help)) =
            scripts.find_map(|word| Some((word, misreading(line.slice(&word.range), &word.text)?)))?;
        let message = format!("a hook cannot do its work: {cause}, and looks for {}", crate::text::command(&word.text));
        Some(Finding::new(&RULE, &only(&command.span, ""), message).help(help).subject(crate::text::masked(&word.text)))
    });
    findings.collect()
}

/// What the shell does to a path, and what to write.
fn misreading(written: &str, read: &str) -> Option<(&'static str, &'static str)> {
    let has_separator =
        written.split('\\').skip(1).any(|rest| rest.starts_with(|next: char| next.is_alphanumeric() || next == '.'));
    let is_name = |name: &str| !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    if has_separator && !read.contains('\\') {
        Some(("the shell drops the backslashes", "write the path with forward slashes, which work on Windows too"))
    } else if read.starts_with("~/") && !read.contains(' ') && written.starts_with(['"', '\'']) {
        Some(("the shell does not expand `~` in quotes", "write `\"$HOME/…\"`"))
    } else if read.strip_prefix('%').and_then(|rest| rest.split_once('%')).is_some_and(|(name, _)| is_name(name)) {
        Some(("the shell does not expand `%NAME%`", "write `\"$NAME\"`, which works on Windows too"))
    } else {
        None
    }
}

/// Only a plugin's hooks get the variable for the plugin's folder.
fn check_plugin_root(context: &Context) -> Vec<Finding> {
    let (name, project) = (&CATALOG.hooks.plugin_variable, &CATALOG.hooks.project_variable);
    if context.session.settings.variable(name).is_some() {
        return Vec::new();
    }
    let spellings = [format!("${{{name}}}/"), format!("${name}/"), format!("${{{name}}}\"/"), format!("${name}\"/")];
    let findings = context.settings_files.iter().filter(|file| !file.is_void).filter_map(|file| {
        let mut words = file.hooks.handlers().flat_map(|(_, handler)| handler.words());
        let word = words.find(|word| {
            !word.value.contains(&format!("{name}=")) && spellings.iter().any(|text| word.value.contains(text))
        })?;
        let message = format!("a hook cannot do its work: only a plugin's hooks have `${name}`");
        Some(
            Finding::new(&RULE, &only(&word.span, name), message)
                .help(format!("write the path from `\"${project}\"`"))
                .subject(name),
        )
    });
    findings.collect()
}
