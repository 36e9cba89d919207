//! The flags with which a listed command writes a file or runs more, by the catalog of programs.

use super::Obstacle;
use super::line::{LineCheck, name_of};
use crate::host::permissions::{Access, Extent, Invocation, PermissionRule};
use crate::programs::{PROGRAMS, Program, Usage};
use crate::syntax::shell::{Expansion, Word};

impl LineCheck<'_> {
    /// `rule` is the pattern that lets the command through. A flag that it names is its author's choice.
    pub(super) fn flags(&self, call: Invocation, rule: &PermissionRule) -> Option<Obstacle> {
        let is_plain = |word: &Word| word.is_literal() && !word.is_flag();
        if rule.is_exact_command() || (!call.has_hidden_arguments && call.words.iter().all(is_plain)) {
            return None;
        }
        let texts: Vec<_> = call.words.iter().map(|word| word.text.as_str()).collect();
        let (program, start) = program_in(&texts)?;
        let arguments = &call.words[start..];
        let options = &arguments[..arguments.iter().position(|word| word.text == "--").unwrap_or(arguments.len())];
        let named: Vec<_> = rule.specifier().unwrap_or_default().split([' ', '=', ':', '*']).collect();
        let is_named = |flag: &str| named.iter().any(|word| value_of(word, flag, program).is_some());
        for (at, word) in options.iter().enumerate() {
            let spelt = |flags: &[&'static str]| {
                flags
                    .iter()
                    .filter(|flag| !is_named(flag))
                    .find_map(|flag| Some((*flag, value_of(&word.text, flag, program)?)))
            };
            if let Some((flag, _)) = spelt(&program.run_flags) {
                return Some(Obstacle::Flag(flag.to_owned()));
            }
            let targets = match (spelt(&program.write_flags), spelt(&program.in_place_flags)) {
                (Some((_, "")), _) => Vec::from_iter(arguments.get(at + 1).cloned()),
                (Some((_, value)), _) => vec![Word { text: value.to_owned(), ..word.clone() }],
                (None, Some(_)) => {
                    arguments.iter().filter(|word| !word.is_flag() && !word.text.is_empty()).skip(1).cloned().collect()
                }
                (None, None) => Vec::new(),
            };
            if let Some(obstacle) =
                targets.iter().filter(|target| target.text != "-").find_map(|target| self.file(Access::Edit, target))
            {
                return Some(obstacle);
            }
        }
        // Whoever can write may name a file like a flag, for a pattern to bring in.
        let can_write = ["Write", "Edit"]
            .iter()
            .any(|tool| !matches!(self.check.bounds.extent(tool), Extent::Parts(parts) if parts.is_empty()));
        let may_be_flag = |word: &Word| {
            self.taint.may_be_flag(word)
                || (can_write && word.expansions.contains(&Expansion::Glob) && word.text.starts_with(['*', '?', '[']))
        };
        let is_open_ended = call.has_hidden_arguments && options.len() == arguments.len();
        (is_open_ended || options.iter().any(may_be_flag)).then(|| Obstacle::HiddenFlag(name_of(&call)))
    }
}

/// The entry that has such flags, and where its arguments start. A runner such as `uv run` hands on to another.
fn program_in(words: &[&str]) -> Option<(&'static Program, usize)> {
    let mut start = Usage::of_words(words, false).start;
    if let Some((_, length)) = PROGRAMS.find(&words[start..]).filter(|(program, _)| program.takes_module) {
        start += length;
    }
    let (program, length) = PROGRAMS.find(&words[start..]).filter(|(program, _)| program.has_flags())?;
    Some((program, start + length))
}

/// What follows a flag in a word, if the word is a spelling of it. A long flag may be cut short, and a short one may be
/// in a cluster, unless the program has long flags with one dash.
fn value_of<'w>(word: &'w str, flag: &str, program: &Program) -> Option<&'w str> {
    let (name, value) = word.split_once('=').unwrap_or((word, ""));
    let has_clusters =
        || program.run_flags.iter().chain(&program.write_flags).all(|flag| flag.starts_with("--") || flag.len() == 2);
    match flag.strip_prefix('-')? {
        long if long.starts_with('-') => (name.len() > "--".len() && flag.starts_with(name)).then_some(value),
        letter if letter.len() == 1 && has_clusters() => {
            let (before, rest) = word.strip_prefix('-')?.split_once(letter)?;
            before.bytes().all(|byte| byte.is_ascii_alphanumeric()).then_some(rest)
        }
        _ => (name == flag || name.strip_prefix('-') == Some(flag)).then_some(value),
    }
}
