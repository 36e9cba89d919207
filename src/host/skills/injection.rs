//! The commands that run when a skill starts. Claude Code finds them in the text, whatever Markdown makes of it.

use std::path::Path;

use memchr::memmem;

use crate::host::Scope;
use crate::host::permissions::Place;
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
    if !text.contains("${") {
        return text.to_owned();
    }
    let known = places.into_iter().filter_map(|(name, place)| Some((name, place?)));
    known.fold(text.to_owned(), |text, (name, place)| text.replace(&format!("${{{name}}}"), &place.to_string_lossy()))
}

impl Skill {
    /// An injected command with every placeholder filled in. Each argument stands for all of them.
    pub fn filled_in(&self, command: &str, arguments: &str, place: &Place) -> String {
        let mut text =
            command.replace(&format!("${{{}}}", CATALOG.hooks.project_variable), &place.cwd.to_string_lossy());
        for name in &CATALOG.skills.other_variables {
            text = text.replace(&format!("${{{name}}}"), "x");
        }
        let named = self
            .field("arguments")
            .into_iter()
            .flat_map(|entry| entry.node.one_or_many())
            .filter_map(|item| item.text());
        for name in named.flat_map(str::split_whitespace) {
            text = text.replace(&format!("${name}"), if arguments.is_empty() { "x" } else { "$ARGUMENTS" });
        }
        for at in 0..if arguments.is_empty() { 0 } else { 10 } {
            text = text.replace(&format!("$ARGUMENTS[{at}]"), "$ARGUMENTS").replace(&format!("${at}"), "$ARGUMENTS");
        }
        text.replace("$ARGUMENTS", arguments)
    }
}

impl Session {
    /// Whether the settings put a placeholder where the skill's commands would run.
    pub fn skips_commands_of(&self, skill: &Skill) -> bool {
        let setting = self.settings.get("disableSkillShellExecution");
        skill.scope() != Scope::Managed && setting.is_some_and(|setting| setting.entry.node.bool() == Some(true))
    }

    /// The injected commands that would not run unprompted. Any one of them aborts the skill.
    pub fn aborting_commands<'a>(
        &'a self,
        skill: &'a Skill,
        has_arguments: bool,
    ) -> Vec<(&'a Spanned<String>, Decision)> {
        // PowerShell's commands are not judged, so nothing says that they abort.
        let is_for_powershell = skill.text("shell").is_some_and(|shell| shell.value == "powershell");
        if skill.injected.is_empty() || is_for_powershell || self.skips_commands_of(skill) {
            return Vec::new();
        }
        // They run before any fork, under the skill's grants but not its denials.
        let actor = Actor { skill: Some(skill), is_starting: true, agent: None, ..Actor::main(self) };
        let decisions = skill.injected.iter().map(|command| {
            let text = skill.filled_in(&command.value, if has_arguments { "x" } else { "" }, &self.place);
            (command, actor.decide(&Call::command(&text)))
        });
        decisions.filter(|(_, decision)| decision.verdict >= Verdict::Ask).collect()
    }
}
