//! The shell scripts that a command holds as text.
//!
//! `bash -c 'make'`, `eval 'make all'`, `ssh build 'make all'` and a here-document for `sh` each run a line of their own.

use std::ops::Range;

use super::{PROGRAMS, Usage};
use crate::syntax::shell::{Command, Line, Word};

/// The most shells inside one another that are read.
pub const MOST_SHELLS: usize = 4;

/// Each such script, with its place in the line.
pub fn nested_scripts<'a>(line: &'a Line, command: &'a Command) -> Vec<(&'a str, Range<usize>)> {
    let Some(program) = Usage::of_command(command).program.filter(|program| program.is_runner) else {
        return Vec::new();
    };
    let mut scripts = scripts_after_flags(command);
    if scripts.is_empty() && program.is_opaque && program.script.is_none() {
        scripts.extend(command.words.iter().filter(|word| word.text.contains(' ')).map(of_word));
    }
    if program.script == Some("sh") || (program.is_opaque && program.script.is_none()) {
        scripts.extend(command.inputs.iter().map(of_word));
        scripts.extend(command.documents.iter().map(|range| (line.slice(range), range.clone())));
    }
    scripts
}

/// The word after each flag such as `-c`, whatever the program is.
pub fn scripts_after_flags(command: &Command) -> Vec<(&str, Range<usize>)> {
    let after_flag = command.words.windows(2).filter(|pair| PROGRAMS.is_script_flag(&pair[0].text));
    after_flag.map(|pair| of_word(&pair[1])).collect()
}

fn of_word(word: &Word) -> (&str, Range<usize>) {
    (&word.text, word.range.clone())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_text_that_a_shell_runs_is_a_script() {
        for (text, expected) in [
            ("sudo bash -lc 'a b'", "a b"),
            ("su web -c 'a b'", "a b"),
            ("eval \"a b\"", "a b"),
            ("ssh host 'a b'", "a b"),
            ("sh <<< 'a b'", "a b"),
            ("bash <<'END'\na b\nEND", "a b\n"),
            ("cat <<'END'\na b\nEND", ""),
            ("grep -c 'a b' file", ""),
            ("awk 'a b'", ""),
        ] {
            let line = Line::parse(text);
            let scripts: String = nested_scripts(&line, &line.commands[0]).into_iter().map(|(text, _)| text).collect();
            assert_eq!(scripts, expected, "{text}");
        }
    }
}
