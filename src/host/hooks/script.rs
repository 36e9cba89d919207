//! The files that a hook's command runs.

use std::path::{Path, PathBuf};

use crate::host::CATALOG;
use crate::source::paths;

/// After one of these, the command may be somewhere else, or may expect a file to be missing.
const OPAQUE_WORDS: [&str; 8] = ["cd", "pushd", "if", "[", "[[", "test", "for", "command"];
/// Folders that a fresh checkout lacks.
const INSTALLED_FOLDERS: [&str; 4] = ["node_modules", ".venv", "venv", "target"];

#[derive(Debug, PartialEq)]
pub struct Script {
    pub path: PathBuf,
    /// The end of the path, as the command spells it.
    pub written: String,
    /// It is run directly, not handed to an interpreter.
    pub needs_execute_bit: bool,
}

/// What a command's paths are relative to, where that is known.
#[derive(Clone, Copy, Default)]
pub struct Roots<'a> {
    pub project: Option<&'a Path>,
    pub plugin: Option<&'a Path>,
}

/// The scripts that `command` certainly runs. Whatever needs a real shell to tell is left out.
pub fn scripts(command: &str, roots: Roots) -> Vec<Script> {
    let commands = simple_commands(command);
    let is_opaque = |words: &Vec<String>| words.first().is_some_and(|first| OPAQUE_WORDS.contains(&first.as_str()));
    commands.iter().take_while(|words| !is_opaque(words)).filter_map(|words| script(words, roots)).collect()
}

fn script(words: &[String], roots: Roots) -> Option<Script> {
    let words: Vec<&str> = words.iter().map(String::as_str).skip_while(|word| word.contains('=')).collect();
    let arguments = CATALOG.hooks.interpreters.iter().find_map(|interpreter| {
        words
            .strip_prefix(interpreter.split(' ').collect::<Vec<_>>().as_slice())
            .filter(|rest| rest.first() != Some(&"run"))
    });
    let word = *arguments.unwrap_or(&words).first()?;
    let after =
        |name: &str| word.strip_prefix(&format!("${name}/")).or_else(|| word.strip_prefix(&format!("${{{name}}}/")));
    let (root, relative) = match (after(&CATALOG.hooks.project_variable), after(&CATALOG.hooks.plugin_variable)) {
        (Some(relative), _) => (roots.project?, relative),
        (_, Some(relative)) => (roots.plugin?, relative),
        _ if word.contains('/') && !word.starts_with(['/', '~', '-']) => (roots.project?, word),
        _ => return None,
    };
    let is_literal = !relative.contains(['$', '*', '?', '{', '%', ':', '\\']);
    let is_installed = relative.split('/').any(|folder| INSTALLED_FOLDERS.contains(&folder));
    let script = Script {
        path: paths::absolute(root, relative),
        written: relative.into(),
        needs_execute_bit: arguments.is_none(),
    };
    (is_literal && !is_installed).then_some(script)
}

/// The words of each command in a list or pipeline, up to the first construct that is not plain words.
fn simple_commands(text: &str) -> Vec<Vec<String>> {
    let (mut commands, mut words, mut word, mut quote) = (Vec::new(), Vec::new(), String::new(), None);
    for character in text.chars().chain([';']) {
        match (quote, character) {
            (Some(open), _) if open == character => quote = None,
            (Some(_), _) => word.push(character),
            (None, '"' | '\'') => quote = Some(character),
            (None, '(' | '`' | '\\' | '#' | '<') => break,
            (None, ' ' | '\t' | ';' | '&' | '|' | '\n' | '>') => {
                words.extend(Some(std::mem::take(&mut word)).filter(|word| !word.is_empty()));
                if !matches!(character, ' ' | '\t' | '>') {
                    commands.push(std::mem::take(&mut words));
                }
            }
            (None, _) => word.push(character),
        }
    }
    commands.push(words);
    commands
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_only_what_is_certainly_run() {
        let roots = Roots { project: Some(Path::new("/p")), plugin: None };
        for (command, expected) in [
            ("\"$CLAUDE_PROJECT_DIR\"/a b", &[("a", true)][..]),
            (
                "X=1 python3 \"${CLAUDE_PROJECT_DIR}/my hooks/a.py\" && ./b.sh",
                &[("my hooks/a.py", false), ("./b.sh", true)],
            ),
            ("uv run hooks/a.py > logs/out", &[("hooks/a.py", false)]),
            ("jq -r .x | xargs prettier src/a", &[]),
            ("cd web && ./a.sh", &[]),
            ("[ -f ./a.sh ] && ./a.sh", &[]),
            ("bash -c 'x/y'", &[]),
            ("$HOME/a.sh; /usr/bin/x; ${CLAUDE_PLUGIN_ROOT}/a.sh; node_modules/.bin/x", &[]),
        ] {
            let found = scripts(command, roots);
            let found: Vec<_> =
                found.iter().map(|script| (script.written.as_str(), script.needs_execute_bit)).collect();
            assert_eq!(found, expected, "{command}");
        }
    }
}
