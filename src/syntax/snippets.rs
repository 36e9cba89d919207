//! The `$1` of a program that is quoted in a prompt, as against the `$1` that its author means to have replaced.

use std::ops::Range;

use super::markdown;

/// Each `$DIGIT` that belongs to an awk or Perl program, a shell function or a whole script.
pub fn own_parameters(text: &str) -> Vec<Range<usize>> {
    let is_parameter = |at: &usize| match text.as_bytes()[at + 1..] {
        [b'0'..=b'9', b'.', b'0'..=b'9', ..] => false,
        [b'0'..=b'9', next, ..] => !next.is_ascii_alphanumeric() && next != b'_' && !text[..*at].ends_with('\\'),
        _ => false,
    };
    let found: Vec<_> = memchr::memchr_iter(b'$', text.as_bytes()).filter(is_parameter).collect();
    if found.is_empty() {
        return Vec::new();
    }
    let mut programs = quoted_programs(text);
    programs.extend(markdown::code_blocks(text).into_iter().flat_map(|block| shell_bodies(text, block)));
    programs.sort_by_key(|program| program.start);
    let (mut programs, mut reach) = (programs.into_iter().peekable(), 0);
    let is_in_program = |at: &usize| {
        while let Some(program) = programs.next_if(|program| program.start <= *at) {
            reach = reach.max(program.end);
        }
        *at < reach
    };
    found.into_iter().filter(is_in_program).map(|at| at..at + 2).collect()
}

/// What stands in single quotes after `awk` or `perl`.
fn quoted_programs(text: &str) -> Vec<Range<usize>> {
    const LONGEST_COMMAND: usize = 2000;
    let starts = text.match_indices("awk ").chain(text.match_indices("perl -"));
    let programs = starts.filter_map(|(start, _)| {
        let command = &text[start..text.floor_char_boundary(start + LONGEST_COMMAND)];
        let (mut parts, mut at) = (command.split('\''), start);
        loop {
            let (outside, inside) = (parts.next()?, parts.next()?);
            at += outside.len() + 1;
            if outside.contains(['\n', '`', '|', ';'])
                || (outside.ends_with(char::is_alphabetic) && !outside.ends_with("-F"))
            {
                return None;
            }
            // A field separator may be quoted too.
            if !outside.trim_end().ends_with("-F") {
                return Some(at..at + inside.len());
            }
            at += inside.len() + 1;
        }
    });
    programs.collect()
}

/// The bodies of a block's shell functions, or all of a block that is a script.
fn shell_bodies(text: &str, block: Range<usize>) -> Vec<Range<usize>> {
    let (mut bodies, mut open, mut at) = (Vec::new(), None, block.start);
    for line in text[block.clone()].split_inclusive('\n') {
        let (code, indent) = (line.trim(), line.len() - line.trim_start().len());
        let opens = code.split_once("() {").is_some_and(|(name, _)| {
            name.trim_start_matches("function ")
                .trim_end()
                .chars()
                .all(|letter| letter.is_alphanumeric() || letter == '_')
        });
        match open {
            _ if code.starts_with("#!/") => bodies.push(at..block.end),
            None if opens && code.ends_with('}') => bodies.push(at..at + line.len()),
            None if opens => open = Some((at, indent)),
            Some((start, opened_at)) if code == "}" && indent <= opened_at => {
                bodies.push(start..at);
                open = None;
            }
            _ => {}
        }
        at += line.len();
    }
    bodies
}

#[cfg(test)]
mod tests {
    use super::own_parameters;

    #[test]
    fn only_a_programs_own_parameters_are_found() {
        for (text, count) in [
            ("Run `ps | awk '{print $2, $0}'`.", 2),
            ("Run `awk -F':' '{print $1}'`.", 1),
            ("```sh\nlog() {\n  echo \"$1\"\n}\nlog $1\n```", 1),
            ("```sh\n#!/bin/sh\ncd \"$1\"\n```", 1),
            ("Run `awk '{print \\$1}'`.", 0),
            ("```sh\ngh issue view $1\n```", 0),
            ("Use awk on it. It's $5 a month, isn't it?\n", 0),
        ] {
            assert_eq!(own_parameters(text).len(), count, "{text}");
        }
    }
}
