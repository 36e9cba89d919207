//! Finds the commands of a shell script that start Claude Code, and reads their flags.
//!
//! `claude -p "$BODY" --allowedTools Read` is one. So is the same line inside `bash -c '…'`, which is how a compiled
//! GitHub Agentic Workflow has it.

use std::ops::Range;

use super::arguments::{Argument, replace_expressions};
use super::code;
use crate::host::ACTION;
use crate::programs::{MOST_SHELLS, Usage, nested_scripts, scripts_after_flags};
use crate::source::{Located, Span};
use crate::syntax::shell::{Command, Construct, Expansion, Line, Word};

/// While a line is parsed, a workflow's expression stands as a variable whose name starts so.
const EXPRESSION: &str = "$GHA_";
/// It stands for a word that only the run fills in.
const UNKNOWN_WORD: &str = "${{shell}}";

pub(super) enum Start {
    Command {
        program: Span,
        arguments: Vec<Argument>,
        prompt: Option<Located>,
    },
    /// Something starts Claude Code here, with options that cannot be read.
    Unfollowed(Span),
}

impl Start {
    pub fn span(&self) -> Span {
        let (Self::Command { program: span, .. } | Self::Unfollowed(span)) = self;
        span.clone()
    }
}

pub(super) fn starts_in(script: &Located) -> Vec<Start> {
    let mut script = script.clone();
    // The variable is as long as the expression, so every byte keeps its place.
    let text = replace_expressions(&script.text, |inside| format!("{EXPRESSION}{}", "_".repeat(inside.len())));
    if text.len() == script.text.len() {
        script.text = text;
    }
    in_shell(&script, 0)
}

fn in_shell(script: &Located, depth: usize) -> Vec<Start> {
    if !may_start(&script.text) {
        return Vec::new();
    }
    if depth > MOST_SHELLS {
        return vec![Start::Unfollowed(script.span())];
    }
    let whole = Line::parse(&script.text);
    if !whole.has(Construct::SyntaxError) {
        return whole.commands.iter().flat_map(|command| in_command(script, &whole, command, depth)).collect();
    }
    // A long or unusual script may still have lines that parse alone.
    let (mut starts, mut start) = (Vec::new(), 0);
    let ends = script
        .text
        .match_indices('\n')
        .map(|(at, _)| at)
        .filter(|at| !script.text[..*at].trim_end_matches('\r').ends_with('\\'));
    for end in ends.chain([script.text.len()]) {
        let piece = script.slice(start..end);
        start = end;
        if !may_start(&piece.text) || piece.text.trim_start().starts_with('#') {
            continue;
        }
        let line = Line::parse(&piece.text);
        let found: Vec<_> =
            line.commands.iter().flat_map(|command| in_command(&piece, &line, command, depth)).collect();
        let mark = ACTION.starting_marks.iter().find_map(|mark| piece.text.find(mark));
        match mark {
            Some(at) if found.is_empty() && line.has(Construct::SyntaxError) => {
                starts.push(Start::Unfollowed(piece.slice(at..at + ACTION.program.len()).span()))
            }
            _ => starts.extend(found),
        }
    }
    starts
}

fn may_start(text: &str) -> bool {
    text.contains(ACTION.program) || ACTION.own_flags.iter().any(|flag| text.contains(flag))
}

/// Where the word is that stands for Claude Code, if a command starts it.
fn program_in(command: &Command) -> Option<usize> {
    let texts: Vec<_> = command.words.iter().map(|word| word.text.as_str()).collect();
    let usage = Usage::of_words(&texts, false);
    let is_program = |text: &&str| text.rsplit('/').next() == Some(ACTION.program) || text.starts_with(ACTION.package);
    let is_own_flag = |text: &&str| ACTION.is_own_flag(text);
    if let Some(harness) = texts.iter().position(|text| text.ends_with(ACTION.harness) && !text.contains(' ')) {
        return Some(harness + 1);
    }
    let program = texts.get(usage.start)?;
    if is_program(program) || (program.starts_with('$') && texts.iter().any(is_own_flag)) {
        return Some(usage.start);
    }
    // Behind `docker run IMAGE` or a wrapper of the repository's own, it counts only with a flag that starts a session.
    let at = texts.iter().rposition(is_program)?;
    let may_pass = usage.program.is_none_or(|program| program.is_runner);
    (may_pass && texts[at..].iter().any(|text| ACTION.starts_session(text))).then_some(at)
}

fn in_command(script: &Located, line: &Line, command: &Command, depth: usize) -> Vec<Start> {
    let located = |word: &Word| Located::new(&word.text, &script.slice(word.range.clone()).span());
    let Some((program, rest)) = program_in(command).and_then(|at| command.words.get(at..)?.split_first()) else {
        return inside(script, line, command, depth);
    };
    if rest.first().is_some_and(|word| ACTION.other_commands.contains(&word.text.as_str())) {
        return Vec::new();
    }
    let (mut arguments, mut prompt) = (Vec::<Argument>::new(), None);
    for word in rest {
        let is_computed = word.text.contains(EXPRESSION)
            || word
                .expansions
                .iter()
                .any(|part| !matches!(part, Expansion::Glob | Expansion::Tilde | Expansion::Braces));
        let mut value = located(word);
        if let Some(flag) = word.text.strip_prefix('-').filter(|flag| !flag.contains(' ') || flag.contains('=')) {
            let flag = if flag == "p" { "print" } else { flag.trim_start_matches('-') };
            let (name, given) = flag.split_once('=').map_or((flag, None), |(name, given)| (name, Some(given.len())));
            let given = given.map(|length| {
                if is_computed { unknown(&value) } else { value.slice(value.text.len() - length..value.text.len()) }
            });
            arguments.push(Argument {
                flag: Some(Located::standing_for(name, &value.span())),
                values: Vec::from_iter(given),
            });
            continue;
        }
        let is_taken = |last: &&mut Argument| match last.flag.as_ref().map(|flag| flag.text.as_str()) {
            Some(name) => {
                ACTION.accumulating_flags.contains(&name)
                    || (last.values.is_empty() && !ACTION.switches.contains(&name))
            }
            None => false,
        };
        // Without quotes, or as a list, a variable may bring more flags.
        let may_be_flags = is_computed
            && (word.text.contains("[@]")
                || word.text == "$@"
                || !script.text[word.range.clone()].contains(['"', '\'']));
        if is_computed && (prompt.is_some() || may_be_flags || arguments.last_mut().filter(is_taken).is_some()) {
            value = unknown(&value);
        }
        match arguments.last_mut().filter(is_taken) {
            Some(last) => last.values.push(value),
            None if prompt.is_none() && !may_be_flags => prompt = Some(value),
            None => arguments.push(Argument { flag: None, values: vec![value] }),
        }
    }
    vec![Start::Command { program: located(program).span(), arguments, prompt }]
}

/// The starts in the scripts and the code that another command is given.
fn inside(script: &Located, line: &Line, command: &Command, depth: usize) -> Vec<Start> {
    let located = |(text, range): (&str, Range<usize>)| Located::new(text, &script.slice(range).span());
    let usage = Usage::of_command(command);
    if usage.program.is_some_and(|program| program.script.is_some_and(|language| language != "sh")) {
        return Vec::from_iter(code::start_in(&script.slice(code_of(command))).map(Start::Unfollowed));
    }
    // A wrapper that the table lacks may be given a shell too, as in `sandbox -- bash -c '…'`.
    let scripts = if usage.program.is_some() { nested_scripts(line, command) } else { scripts_after_flags(command) };
    scripts.into_iter().flat_map(|inner| in_shell(&located(inner), depth + 1)).collect()
}

/// A command with its here-documents.
fn code_of(command: &Command) -> Range<usize> {
    command.range.start..command.documents.iter().map(|document| document.end).fold(command.range.end, usize::max)
}

fn unknown(word: &Located) -> Located {
    Located::standing_for(UNKNOWN_WORD, &word.span())
}
