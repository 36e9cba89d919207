//! A handler's command and scripts as lines of text, in whatever language.

use crate::host::hooks::Handler;
use crate::host::hooks::HookGroup;
use crate::project::ScriptState;
use crate::rules::prelude::*;
use crate::source::Spanned;

/// Ways to exit with a status, which stands for `N`.
const EXITS: [&str; 5] = ["exit N", "exit(N)", "Exit(N)", "exitCode = N", "return N"];

pub struct HookCode<'a> {
    pub event: &'a str,
    pub handler: &'a Handler,
    pub command: &'a Spanned<String>,
    /// Without comments. The command's own come first.
    pub lines: Vec<CodeLine<'a>>,
    /// Every script that it names could be read.
    pub is_complete: bool,
}

pub struct CodeLine<'a> {
    pub text: &'a str,
    /// The script's name as the command spells it, and the line's place there.
    pub script: Option<(&'a str, Span)>,
}

impl<'a> HookCode<'a> {
    /// That of every handler for an event that `is_wanted`.
    pub fn all(context: &'a Context, is_wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = Self> {
        let handlers = context.hooks().flat_map(|hooks| hooks.handlers());
        handlers
            .filter(move |(group, _)| is_wanted(&group.event.value))
            .filter_map(|(group, handler)| Self::of(group, handler, context))
    }

    pub fn of(group: &'a HookGroup, handler: &'a Handler, context: &'a Context) -> Option<Self> {
        let command = handler.command.as_ref()?;
        let words = handler.words();
        let lines = words.flat_map(|word| word.value.lines()).map(|text| CodeLine { text, script: None });
        let mut code = Self { event: &group.event.value, handler, command, lines: lines.collect(), is_complete: true };
        for found in context.scripts.of(handler) {
            let ScriptState::Text(file) = &found.state else {
                code.is_complete = false;
                continue;
            };
            let is_code = |(_, text): &(usize, &str)| {
                !text.trim().is_empty()
                    && !["#", "//", "*", "/*"].iter().any(|mark| text.trim_start().starts_with(mark))
            };
            code.lines.extend(file.lines(0..file.text.len()).filter(is_code).map(|(start, text)| CodeLine {
                text: before_comment(text),
                script: Some((&found.script.written, file.span(start..start + text.len()))),
            }));
        }
        Some(code)
    }

    pub fn has(&self, text: &str) -> bool {
        self.lines.iter().any(|line| line.text.contains(text))
    }

    pub fn has_any(&self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.has(text))
    }

    /// The position of each line that exits with this status, and how it says so.
    pub fn exits(&self, status: char) -> Vec<(usize, String)> {
        let spellings = EXITS.map(|exit| exit.replace('N', &status.to_string()));
        let exits = self.lines.iter().enumerate().filter_map(|(at, line)| {
            let is_whole = |exit: &&String| {
                line.text
                    .split_once(exit.as_str())
                    .is_some_and(|(_, rest)| !rest.starts_with(|next: char| next.is_ascii_digit()))
            };
            Some((at, spellings.iter().find(is_whole)?.clone()))
        });
        exits.collect()
    }

    /// Whether it has a way to block that Claude Code heeds.
    pub fn blocks(&self) -> bool {
        !self.exits('2').is_empty()
            || (self.has_any(&["permissionDecision", "decision"]) && self.has_any(&["deny", "block"]))
    }

    /// Where its command, or one of its arguments, spells `part`.
    pub fn place_of(&self, part: &str) -> Span {
        let mut arguments = self.handler.arguments.iter().flatten();
        only(&arguments.find(|word| word.value.contains(part)).unwrap_or(self.command).span, part)
    }

    /// The line at `at`, and the few before it in the same file.
    pub fn leading_up_to(&self, at: usize) -> impl Iterator<Item = &str> {
        let script = |line: &CodeLine<'a>| line.script.as_ref().map(|(name, _)| *name);
        self.lines[..=at]
            .iter()
            .rev()
            .take(5)
            .take_while(move |line| script(line) == script(&self.lines[at]))
            .map(|line| line.text)
    }

    /// A finding at `part` of a line. One in a script is reported at the hook, which is what the user configured.
    pub fn finding(
        &self,
        rule: &'static Rule,
        at: usize,
        part: &str,
        message: impl Into<String>,
        label: &'static str,
    ) -> Finding {
        match self.lines.get(at).and_then(|line| line.script.as_ref()) {
            Some((name, line)) => {
                Finding::new(rule, &self.place_of(name), message).related([&line.narrow(part)], label).subject(*name)
            }
            None => Finding::new(rule, &only(&self.command.span, part), message).label(label).subject(part),
        }
    }
}

fn before_comment(line: &str) -> &str {
    let is_outside_quotes = |code: &&str| ['"', '\''].iter().all(|quote| code.matches(*quote).count() % 2 == 0);
    [" # ", " // "]
        .iter()
        .find_map(|mark| line.rsplit_once(mark).map(|(code, _)| code).filter(is_outside_quotes))
        .unwrap_or(line)
}
