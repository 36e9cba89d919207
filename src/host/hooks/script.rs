//! The files that a hook's command runs.

use std::path::{Path, PathBuf};

use super::Handler;
use crate::host::CATALOG;
use crate::programs::Usage;
use crate::source::File;
use crate::source::paths;
use crate::syntax::shell::{Construct, Line};

/// After one of these, the command may be somewhere else, or may expect a file to be missing.
const OPAQUE_WORDS: [&str; 5] = ["cd", "pushd", "[", "test", "command"];
/// Folders that a fresh checkout lacks.
const INSTALLED_FOLDERS: [&str; 4] = ["node_modules", ".venv", "venv", "target"];

/// A file that a hook's command runs.
#[derive(Debug, PartialEq)]
pub struct Script {
    pub path: PathBuf,
    /// The end of the path, as the command spells it.
    pub written: String,
    /// It is run directly, not handed to an interpreter.
    pub needs_execute_bit: bool,
    /// It is sought from the session's working directory, which a `cd` moves.
    pub is_relative: bool,
}

/// What a command's paths are relative to, where that is known.
#[derive(Clone, Copy, Default)]
pub struct Roots<'a> {
    pub project: Option<&'a Path>,
    pub plugin: Option<&'a Path>,
}

/// The scripts that a handler certainly runs. Whatever needs a real shell to tell is left out.
pub fn scripts(handler: &Handler, roots: Roots) -> Vec<Script> {
    match (&handler.command, &handler.arguments) {
        (None, _) => Vec::new(),
        (Some(command), None) => in_line(&command.value, roots),
        (Some(program), Some(arguments)) => {
            let words: Vec<_> = std::iter::once(program).chain(arguments).map(|word| word.value.as_str()).collect();
            Vec::from_iter(script(&words, roots))
        }
    }
}

/// Whether a script is for a Unix shell.
pub fn is_shell(file: &File) -> bool {
    matches!(paths::extension(&file.path), "sh" | "bash" | "zsh")
        || file.text.lines().next().is_some_and(|line| line.starts_with("#!") && line.trim_end().ends_with("sh"))
}

fn in_line(command: &str, roots: Roots) -> Vec<Script> {
    let line = Line::shared(command);
    if line.has_any(&[
        Construct::Control,
        Construct::Negation,
        Construct::Case,
        Construct::Subshell,
        Construct::Unsupported,
        Construct::SyntaxError,
    ]) {
        return Vec::new();
    }
    let commands =
        line.commands.iter().map(|command| command.words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>());
    let certain = commands.take_while(|words| words.first().is_none_or(|program| !OPAQUE_WORDS.contains(program)));
    certain.filter_map(|words| script(&words, roots)).collect()
}

fn script(words: &[&str], roots: Roots) -> Option<Script> {
    // A runner such as `uv run` may be given the script itself, or an interpreter for it.
    let usage = Usage::of_words(words, false);
    let is_direct = usage.program.is_none() && !usage.has_loading_prefix;
    let named = match usage.program {
        Some(program) if program.takes_module || usage.name == "." || usage.name == "source" => return None,
        Some(_) => usage.script()?,
        None => (*words.get(usage.start)?).to_owned(),
    };
    let word = named.as_str();
    // Behind a runner such as `npx`, a word may be a package with its scope or its version.
    let is_path = !word.contains('@') && (word.contains('/') || (!is_direct && word.contains('.')));
    let after =
        |name: &str| word.strip_prefix(&format!("${name}/")).or_else(|| word.strip_prefix(&format!("${{{name}}}/")));
    let (root, relative) = match (after(&CATALOG.hooks.project_variable), after(&CATALOG.hooks.plugin_variable)) {
        (Some(relative), _) => (roots.project?, relative),
        (_, Some(relative)) => (roots.plugin?, relative),
        _ if is_path && !word.starts_with(['/', '~', '-']) => (roots.project?, word),
        _ => return None,
    };
    let is_literal = !relative.contains(['$', '*', '?', '{', '%', ':', '\\']);
    let is_installed = relative.split('/').any(|folder| INSTALLED_FOLDERS.contains(&folder));
    let script = Script {
        path: paths::absolute(root, relative),
        written: relative.into(),
        needs_execute_bit: is_direct,
        is_relative: relative == word,
    };
    (is_literal && !is_installed).then_some(script)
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
            let found = in_line(command, roots);
            let found: Vec<_> =
                found.iter().map(|script| (script.written.as_str(), script.needs_execute_bit)).collect();
            assert_eq!(found, expected, "{command}");
        }
    }
}
