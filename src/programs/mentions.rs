//! Which words of a command or a script may name a file that it runs, as against one that it only mentions.

use std::collections::BTreeSet;

use super::{PROGRAMS, Usage};
use crate::syntax::shell::{Construct, Line};

const PRINTING: [&str; 2] = ["echo", "printf"];

#[derive(Default)]
pub(super) struct Mentions {
    pub running: BTreeSet<String>,
    /// Names of modules.
    pub imported: BTreeSet<String>,
    /// It may read these, which matters only for a guard.
    pub reading: BTreeSet<String>,
    /// The commands of a shell script, without the calls of its own functions.
    pub commands: Vec<Usage>,
}

impl Mentions {
    pub fn of_shell(text: &str) -> Self {
        let (line, mut mentions) = (Line::parse(text), Self::default());
        // Where the words of a line do not show what runs, any of them may.
        let mut is_opaque = line.has(Construct::SyntaxError) || text.contains('\\') && text.contains(".ps1");
        for command in &line.commands {
            let words: Vec<_> = command.words.iter().map(|word| word.text.as_str()).collect();
            let values = command.assignments.iter().filter_map(|assignment| assignment.value.as_ref());
            mentions.running.extend(values.flat_map(|value| spellings(&value.text)));
            let usage = Usage::of_words(&words, false);
            let Some(program) = usage.name.split(' ').next().filter(|name| !name.is_empty()) else { continue };
            is_opaque |= program == "eval"
                || (usage.program.is_some_and(|known| known.evaluates)
                    && usage.arguments.iter().all(|word| word.starts_with('-')));
            let runs_arguments = usage.script().is_some()
                || usage.program.is_none_or(|known| known.is_runner || !known.loads.is_empty())
                || PROGRAMS.named(program).is_some_and(|known| !known.tasks.is_empty())
                || matches!(program, "cd" | "export" | "local");
            let (running, rest) = words.split_at(if runs_arguments { words.len() } else { usage.start + 1 });
            mentions.running.extend(running.iter().flat_map(|word| spellings(word)));
            if !PRINTING.contains(&program) {
                let inputs = command
                    .redirections
                    .iter()
                    .filter(|redirection| !redirection.writes)
                    .map(|redirection| redirection.target.text.as_str());
                mentions.reading.extend(rest.iter().copied().chain(inputs).flat_map(spellings));
            }
            let is_function =
                |name: &str| text.contains(&format!("{name}()")) || text.contains(&format!("function {name}"));
            if usage.program.is_some() || !is_function(program) {
                mentions.commands.push(usage);
            }
        }
        if line.has(Construct::SyntaxError) {
            mentions.commands.extend(Usage::of_line(&line));
        }
        if is_opaque {
            mentions.running.extend(code_lines(text).flat_map(tokens));
        }
        mentions
    }

    /// In another language, a path may be run only if the script starts programs at all.
    pub fn of_program(text: &str, starts_programs: bool) -> Self {
        let mut mentions = Self::default();
        for line in code_lines(text) {
            let is_message =
                ["print(", "console.", "puts ", "raise ", "throw "].iter().any(|word| line.starts_with(word));
            let paths = tokens(line).filter(|word| word.contains(['/', '.']));
            if ["import", "require", "from "].iter().any(|word| line.contains(word)) {
                mentions.imported.extend(tokens(line));
            } else if starts_programs && !is_message {
                mentions.running.extend(paths);
            } else if !is_message {
                mentions.reading.extend(paths);
            }
        }
        mentions
    }
}

/// The modules that a Python or JavaScript file imports, as it names them.
pub(super) fn imports(text: &str) -> Vec<&str> {
    let mut modules = Vec::new();
    for line in code_lines(text) {
        let quoted = ["require(", "import(", " from ", "import "]
            .iter()
            .find_map(|start| line.split_once(start)?.1.strip_prefix(['"', '\''])?.split(['"', '\'']).next());
        match (quoted, line.split_once(' ')) {
            (Some(module), _) => modules.push(module),
            (None, Some(("from", rest))) => modules.extend(rest.split(' ').next()),
            (None, Some(("import", rest))) if !rest.contains('{') => {
                modules.extend(rest.split([',', ';']).filter_map(|module| module.split_whitespace().next()));
            }
            _ => {}
        }
    }
    modules
}

/// A word whole, for a path with blanks, and in pieces, for one that is a line of its own.
pub(super) fn spellings(word: &str) -> impl Iterator<Item = String> {
    std::iter::once(word.to_owned()).chain(tokens(word))
}

fn code_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim_start).filter(|line| !["#", "//", "* "].iter().any(|mark| line.starts_with(mark)))
}

/// PowerShell writes its paths with backslashes.
fn tokens(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|character: char| !(character.is_alphanumeric() || "/\\._-+@*:".contains(character)));
    words.filter(|word| !word.is_empty()).map(|word| word.replace('\\', "/"))
}
