//! From a command to the prefix that stands for it.

use crate::host::permissions::Invocation;
use crate::programs::{PROGRAMS, Program};

const MOST_WORDS: usize = 5;

/// The program with its subcommand or script. `None` where every prefix that is fit to show would run anything.
pub fn prefix_of(call: &Invocation) -> Option<String> {
    let mut words = call
        .words
        .iter()
        .take(MOST_WORDS)
        .map(|word| Some(word.text.as_str()).filter(|text| word.is_literal() && is_public(text)));
    let mut prefix = words.next()??.to_owned();
    loop {
        // Past a runner such as `uv run` or `sudo`, another command starts.
        let tails = || std::iter::successors(Some(prefix.as_str()), |rest| Some(rest.split_once(' ')?.1));
        let runs_anything = tails().any(is_runner);
        if tails().filter_map(program_of).any(|program| program.is_opaque) {
            return None;
        }
        if !runs_anything && !tails().any(|tail| PROGRAMS.takes_subcommand(tail)) {
            return Some(prefix);
        }
        match words.next().map(|word| word.filter(|word| !word.starts_with('-') || *word == "-m")) {
            Some(Some(word)) => prefix = format!("{prefix} {word}"),
            _ => return (!runs_anything).then_some(prefix),
        }
    }
}

/// Whether some command that starts so runs whatever its caller likes.
fn is_runner(prefix: &str) -> bool {
    program_of(prefix).is_some_and(|program| program.is_runner) || prefix == "git"
}

/// The catalog's entry for just these words.
fn program_of(prefix: &str) -> Option<&'static Program> {
    let words: Vec<_> = prefix.split(' ').collect();
    PROGRAMS.find(&words).filter(|(_, length)| *length == words.len()).map(|(program, _)| program)
}

/// A name, or a path inside the project.
pub(super) fn is_public(word: &str) -> bool {
    let is_plain = word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-/:".contains(&byte));
    is_plain
        && (1..=60).contains(&word.len())
        && !word.starts_with('/')
        && !word.contains("..")
        && !word.contains("://")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::shell::Line;

    #[test]
    fn a_command_is_generalised_but_never_to_an_interpreter() {
        for (command, expected) in [
            ("git diff HEAD~1", Some("git diff")),
            ("gh pr view 12", Some("gh pr view")),
            ("npm run test:unit -- -w", Some("npm run test:unit")),
            ("timeout 5 pytest -x tests/private", Some("pytest")),
            ("make", Some("make")),
            ("python3 -m pytest -q", Some("python3 -m pytest")),
            ("uv run python scripts/a.py x", Some("uv run python scripts/a.py")),
            ("echo hunter2", Some("echo")),
            ("python3.12 -c 'print(1)'", None),
            (".venv/bin/python - x", None),
            ("git -C /elsewhere log", None),
            ("bash /home/someone/a.sh", None),
            ("ssh private.host ls", None),
            ("eval x", None),
        ] {
            let line = Line::parse(command);
            assert_eq!(
                prefix_of(&Invocation::new(&line, &line.commands[0]).for_allowing()).as_deref(),
                expected,
                "{command}"
            );
        }
    }
}
