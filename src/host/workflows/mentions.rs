//! Tells from its text alone whether a workflow may start Claude Code, so that most workflows are never parsed.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use memchr::memmem;

use crate::host::Memo;
use crate::programs::{Power, Program, Usage};
use crate::source::{File, Kind, Sources, limits, paths};
use crate::syntax::shell::Line;

/// The extensions of the scripts that a `run:` step is followed into, or that may use the Agent SDK.
const SCRIPT_ENDINGS: [&str; 7] = [".sh", ".bash", ".py", ".js", ".mjs", ".ts", ".mts"];

pub(super) struct ScriptMentions<'a> {
    pub sources: &'a Sources,
    pub root: &'a Path,
    known: Memo<(PathBuf, usize), bool>,
}

impl<'a> ScriptMentions<'a> {
    pub fn new(sources: &'a Sources, root: &'a Path) -> Self {
        Self { sources, root, known: Memo::default() }
    }

    pub fn may_start_claude(&self, file: &File) -> bool {
        self.is_in(&file.text, 0)
    }

    fn is_in(&self, text: &str, depth: usize) -> bool {
        let has = |mark: &str| memmem::find(text.as_bytes(), mark.as_bytes()).is_some();
        if ["laude", "LAUDE", "ANTHROPIC", "anthropic"].into_iter().any(has) {
            return true;
        }
        let uses = memmem::find_iter(text.as_bytes(), "uses:")
            .filter_map(|at| text[at + "uses:".len()..].split_whitespace().next());
        let mut paths: Vec<_> = uses.filter_map(|written| self.local(written.trim_matches(['"', '\'']))).collect();
        paths.extend(self.scripts_in(text));
        let mentions = |path: &PathBuf| self.read(path).is_some_and(|file| self.is_in(&file.text, depth + 1));
        depth < limits::WORKFLOW_DEPTH
            && paths.iter().any(|path| self.known.get((path.clone(), depth), || mentions(path)))
    }

    /// The file of a local action or a local reusable workflow.
    pub fn local(&self, uses: &str) -> Option<PathBuf> {
        let path = paths::absolute(self.root, uses.strip_prefix("./")?);
        let candidates = [path.join("action.yml"), path.join("action.yaml"), path];
        candidates.into_iter().find(|path| path.starts_with(self.root) && self.sources.kind(path) == Some(Kind::File))
    }

    /// The scripts that a shell script names, except where it only hands them to a program such as `shellcheck`.
    pub fn scripts_run_by(&self, script: &str) -> Vec<PathBuf> {
        let mut named = self.scripts_in(script);
        if named.is_empty() {
            return named;
        }
        let line = Line::parse(script);
        let mut only_looked_at = HashMap::<_, usize>::default();
        // What one program prints or copies, another may run, as in `cat setup.sh | sh`.
        let passes_on = |program: &Program| program.is_filter || !program.reads.is_empty() || !program.puts.is_empty();
        let is_checker = |usage: &Usage| {
            usage.program.is_some_and(|program| !program.gives(Power::Run) && !program.is_runner && !passes_on(program))
        };
        for usage in line.commands.iter().map(Usage::of_command).filter(is_checker) {
            usage.arguments.into_iter().for_each(|word| *only_looked_at.entry(word).or_default() += 1);
        }
        named.retain(|path| {
            let name = paths::name(path);
            let looks = only_looked_at.iter().filter(|(word, _)| word.ends_with(&name)).map(|(_, count)| count);
            script.matches(&name).count() > looks.sum()
        });
        named
    }

    /// The repository's scripts that a text names.
    fn scripts_in(&self, text: &str) -> Vec<PathBuf> {
        let is_in_path = |character: char| character.is_alphanumeric() || "/._-".contains(character);
        let mut scripts = Vec::new();
        for dot in memchr::memchr_iter(b'.', text.as_bytes()) {
            let ending = SCRIPT_ENDINGS
                .iter()
                .find(|ending| text[dot..].strip_prefix(**ending).is_some_and(|rest| !rest.starts_with(is_in_path)));
            let Some(ending) = ending else { continue };
            let written = &text[text[..dot].trim_end_matches(is_in_path).len()..dot + ending.len()];
            // The first part may be what is left of a variable, as in `$GITHUB_WORKSPACE/ci/review.sh`.
            let spellings = std::iter::once(written).chain(written.split_once('/').map(|(_, rest)| rest));
            let mut paths = spellings.map(|spelling| paths::absolute(self.root, spelling));
            scripts
                .extend(paths.find(|path| path.starts_with(self.root) && self.sources.kind(path) == Some(Kind::File)));
        }
        scripts.sort();
        scripts.dedup();
        scripts
    }

    /// A file that is only looked through is no gap if it cannot be read.
    pub fn read(&self, path: &Path) -> Option<Arc<File>> {
        self.sources.without_gaps().read(path).ok()
    }
}
