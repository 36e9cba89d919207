//! The commands that need no rule, since they change nothing. The guard relies on that, so a doubtful form is not one.

use std::collections::BTreeMap;

use super::Invocation;
use crate::host::PERMISSIONS;
use crate::host::catalog::ReadOnlyForm;
use crate::syntax::shell::{Expansion, Word};

/// Its paths are not looked at here.
pub fn is_read_only(call: &Invocation) -> bool {
    let ([], Some((program, arguments))) = (call.assignments, call.words.split_first()) else {
        return false;
    };
    if call.has_hidden_arguments {
        return PERMISSIONS.read_only_under_xargs.contains(&program.text.as_str());
    }
    // Where some flag would be a way out, an expansion could bring that flag in.
    let is_literal =
        call.words.iter().all(|word| word.expansions.iter().all(|expansion| *expansion == Expansion::Tilde));
    if program.text == "sed" {
        return is_literal && is_read_only_sed(arguments);
    }
    // With a bare `e` among its options, `ps` shows the environment of each process.
    if program.text == "ps"
        && arguments.iter().any(|word| {
            word.text.contains('e')
                && word.text.len() < 7
                && word.text.bytes().all(|byte| b"aefhjlmuvwx".contains(&byte))
        })
    {
        return false;
    }
    match look_up(&PERMISSIONS.read_only_forms, call.words) {
        Some((form, arguments)) => is_literal && fits(form, arguments),
        None => names(call.words).any(|(name, _)| PERMISSIONS.read_only.contains(&name.as_str())),
    }
}

/// The entry for the longest run of first words that has one, and the words after it.
pub(super) fn look_up<'t, 'w, T>(table: &'t BTreeMap<&str, T>, words: &'w [Word]) -> Option<(&'t T, &'w [Word])> {
    names(words).find_map(|(name, arguments)| Some((table.get(name.as_str())?, arguments)))
}

fn names(words: &[Word]) -> impl Iterator<Item = (String, &[Word])> {
    (1..=3).rev().filter_map(|length| {
        let (name, arguments) = words.split_at_checked(length)?;
        let name: Option<Vec<_>> =
            name.iter().map(|word| Some(word.text.as_str()).filter(|text| !text.contains(' '))).collect();
        Some((name?.join(" "), arguments))
    })
}

fn fits(form: &ReadOnlyForm, arguments: &[Word]) -> bool {
    // `date +%Y` has a format, and no operand.
    let (flags, operands): (Vec<_>, Vec<_>) =
        arguments.iter().filter(|word| !word.text.starts_with("+%")).partition(|word| word.is_flag());
    let flags: Vec<_> = flags.iter().map(|flag| flag.text.split('=').next().unwrap_or_default()).collect();
    let is_known = |flag: &str, known: &[&str]| {
        let is_listed = |flag: &str| known.contains(&flag) || form.lists.contains(&flag);
        is_listed(flag)
            || (!flag.starts_with("--") && flag.chars().skip(1).all(|letter| is_listed(&format!("-{letter}"))))
    };
    let is_listing = flags.iter().any(|flag| form.lists.contains(flag));
    flags.iter().all(|flag| !form.never.iter().any(|never| is_spelling_of(flag, never)))
        && form.only.as_ref().is_none_or(|known| flags.iter().all(|flag| is_known(flag, known)))
        && form.operands.is_none_or(|most| is_listing || operands.len() <= most)
        && !(form.needs_flag && flags.is_empty())
}

/// A long flag may be cut short, and a short one may be in a cluster.
fn is_spelling_of(flag: &str, name: &str) -> bool {
    match (name.strip_prefix("--"), name.strip_prefix('-')) {
        (Some(_), _) => flag.len() > "--".len() && name.starts_with(flag),
        (None, Some(letter)) if letter.len() == 1 => !flag.starts_with("--") && flag.contains(letter),
        _ => flag == name,
    }
}

/// `sed -n 1,5p FILE`, or a substitution on standard input.
fn is_read_only_sed(arguments: &[Word]) -> bool {
    let (flags, operands): (Vec<_>, Vec<_>) = arguments.iter().partition(|word| word.is_flag());
    let Some((script, files)) = operands.split_first() else { return false };
    let prints_lines = |step: &str| {
        step.trim()
            .strip_suffix('p')
            .is_some_and(|lines| lines.bytes().all(|byte| byte.is_ascii_digit() || b",$".contains(&byte)))
    };
    let substitutes = || {
        let unescaped = script.text.replace("\\\\", "").replace("\\/", "");
        let is_safe_flag = |flag: u8| b"gpiImM".contains(&flag) || flag.is_ascii_digit();
        // In a bracket expression, a slash does not end the pattern.
        let has_open_bracket = |pattern: &str| {
            pattern
                .rsplit_once('[')
                .is_some_and(|(_, rest)| !rest.trim_start_matches('^').get(1..).is_some_and(|rest| rest.contains(']')))
        };
        matches!(unescaped.split('/').collect::<Vec<_>>()[..], ["s", pattern, _, flags] if flags.bytes().all(is_safe_flag) && !has_open_bracket(pattern))
            && !script.text.contains('\n')
    };
    let is_quiet = flags.iter().any(|flag| flag.text == "-n");
    flags.iter().all(|flag| matches!(flag.text.as_str(), "-n" | "-E" | "-r"))
        && if is_quiet { script.text.split(';').all(prints_lines) } else { files.is_empty() && substitutes() }
}
