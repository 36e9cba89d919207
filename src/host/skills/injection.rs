//! The commands that run when a skill starts. Claude Code finds them in the text, whatever Markdown makes of it.

use std::path::Path;

use memchr::memmem;

use crate::host::permissions::{Actor, Call, Decision, Verdict};
use crate::host::{CATALOG, Session, Skill};
use crate::source::{Span, Spanned};

const FENCE: &str = "```";

/// The commands of `` !`…` `` and of blocks that open with `` ```! ``.
pub(super) fn commands(prompt: &Span) -> Vec<Span> {
    let (text, mut commands, mut taken) = (prompt.text(), Vec::new(), 0);
    for mark in memchr::memchr_iter(b'!', text.as_bytes()) {
        let (before, after) = (&text[..mark], &text[mark + 1..]);
        let (start, closing) = if mark < taken {
            continue;
        } else if before.ends_with(FENCE) {
            (mark + 1, FENCE)
        } else if after.starts_with('`') && (before.is_empty() || before.ends_with(char::is_whitespace)) {
            (mark + 2, "`")
        } else {
            continue;
        };
        let Some(length) = memmem::find(&text.as_bytes()[start..], closing.as_bytes()) else { continue };
        let command = text[start..start + length].trim();
        if !command.is_empty() {
            taken = start + length;
            commands.push(prompt.file.span(prompt.range.start + start..prompt.range.start + taken).narrow(command));
        }
    }
    commands
}

/// `text` with the variables that stand for the skill's own places.
pub(super) fn filled(text: &str, file: &Path, plugin_root: Option<&Path>) -> String {
    let places = [(&CATALOG.skills.folder_variable, file.parent()), (&CATALOG.hooks.plugin_variable, plugin_root)];
    let known = places.into_iter().filter(|_| text.contains("${")).filter_map(|(name, place)| Some((name, place?)));
    known.fold(text.to_owned(), |text, (name, place)| text.replace(&format!("${{{name}}}"), &place.to_string_lossy()))
}

impl Session {
    /// The injected commands that would not run unprompted. Any one of them aborts the skill.
    pub fn aborting_commands<'a>(
        &'a self,
        skill: &'a Skill,
        has_arguments: bool,
    ) -> Vec<(&'a Spanned<String>, Decision)> {
        if skill.injected.is_empty() {
            return Vec::new();
        }
        // They run before any fork, under the skill's grants but not its denials.
        let actor = Actor { skill: Some(skill), is_starting: true, agent: None, ..Actor::main(self) };
        let decisions = skill.injected.iter().map(|command| {
            let mut text = command
                .value
                .replace(&format!("${{{}}}", CATALOG.hooks.project_variable), &self.place.cwd.to_string_lossy());
            let placeholders = CATALOG.skills.other_variables.iter().map(|name| format!("${{{name}}}"));
            let named = skill
                .field("arguments")
                .into_iter()
                .flat_map(|entry| entry.node.one_or_many())
                .filter_map(|item| item.text());
            let arguments = named.flat_map(str::split_whitespace).map(|name| format!("${name}"));
            let positions =
                (0..10).filter(|_| has_arguments).flat_map(|at| [format!("$ARGUMENTS[{at}]"), format!("${at}")]);
            for placeholder in placeholders.chain(arguments).chain(positions) {
                text = text.replace(&placeholder, "x");
            }
            (command, actor.decide(&Call::command(&text.replace("$ARGUMENTS", if has_arguments { "x" } else { "" }))))
        });
        decisions.filter(|(_, decision)| decision.verdict >= Verdict::Ask).collect()
    }
}
