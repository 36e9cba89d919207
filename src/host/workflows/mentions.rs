//! Tells from its text alone whether a workflow may start Claude Code, so that most workflows are never parsed.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use memchr::memmem;

use crate::host::Memo;
use crate::programs::{Power, Program, Usage};
use crate::source::{File, Kind, Sources, limits, paths};
use crate::syntax::shell::Line;

/// The extensions of the scripts that a `run:` step is followed into, or that may use the Agent SDK.
const SCRIPT_ENDINGS: [&str; 10] = [".sh", ".bash", ".py", ".js", ".cjs", ".mjs", ".ts", ".mts", ".rb", ".ps1"];
/// The most folders that a file may change to and still have its scripts looked for in each.
const MOST_FOLDERS: usize = 32;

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
        self.is_in(file, 0)
    }

    fn is_in(&self, file: &File, depth: usize) -> bool {
        let text = &file.text;
        let has = |mark: &str| memmem::find(text.as_bytes(), mark.as_bytes()).is_some();
        if ["laude", "LAUDE", "ANTHROPIC", "anthropic"].into_iter().any(has) {
            return true;
        }
        let uses = memmem::find_iter(text.as_bytes(), "uses:")
            .filter_map(|at| text[at + "uses:".len()..].split_whitespace().next());
        let mut paths: Vec<_> = uses.filter_map(|written| self.local(written.trim_matches(['"', '\'']))).collect();
        paths.extend(self.scripts_in(text, file));
        let mentions = |path: &PathBuf| self.read(path).is_some_and(|file| self.is_in(&file, depth + 1));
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
    pub fn scripts_run_by(&self, script: &str, file: &File) -> Vec<PathBuf> {
        let mut named = self.scripts_in(script, file);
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

    /// The repository's scripts that a part of a file names.
    fn scripts_in(&self, text: &str, file: &File) -> Vec<PathBuf> {
        let (mut scripts, folders) = (Vec::new(), LazyCell::new(|| self.folders_of(file)));
        for written in script_names(text) {
            // The first part may be what is left of a variable, as in `$GITHUB_WORKSPACE/ci/review.sh`.
            let spellings = || std::iter::once(written).chain(written.split_once('/').map(|(_, rest)| rest));
            let is_file = |path: &PathBuf| path.starts_with(self.root) && self.sources.kind(path) == Some(Kind::File);
            for folder in folders.iter() {
                scripts.extend(spellings().map(|spelling| paths::absolute(folder, spelling)).find(is_file));
            }
        }
        scripts.sort();
        scripts.dedup();
        scripts
    }

    /// Where a file's commands may run or look: in the root, beside the file, and wherever it changes to.
    fn folders_of(&self, file: &File) -> BTreeSet<PathBuf> {
        let text = &file.text;
        let ends = ["working-directory:", "cd ", "pushd "]
            .into_iter()
            .flat_map(|mark| memmem::find_iter(text.as_bytes(), mark).map(move |at| at + mark.len()));
        let mut folders = BTreeSet::from([self.root.to_owned()]);
        folders.extend(file.path.parent().filter(|folder| !folder.ends_with("workflows")).map(Path::to_owned));
        for end in ends {
            let written = text[end..].trim_start_matches([' ', '"', '\'']).split(|next| !is_in_path(next)).next();
            folders.insert(paths::absolute(self.root, written.unwrap_or_default()));
            if folders.len() >= MOST_FOLDERS {
                break;
            }
        }
        folders
    }

    /// A file that is only looked through is no gap if it cannot be read.
    pub fn read(&self, path: &Path) -> Option<Arc<File>> {
        self.sources.without_gaps().read(path).ok()
    }
}

/// The words of a text that end as a script's name does, or that start with `./` and have no extension.
fn script_names(text: &str) -> BTreeSet<&str> {
    let (mut names, mut end) = (BTreeSet::new(), 0);
    for dot in memchr::memchr_iter(b'.', text.as_bytes()) {
        if dot < end {
            continue;
        }
        end = text[dot..].find(|next| !is_in_path(next)).map_or(text.len(), |length| dot + length);
        let word = &text[text[..dot].trim_end_matches(is_in_path).len()..end];
        let is_program = word.starts_with("./") && word.rsplit('/').next().is_some_and(|name| !name.contains('.'));
        if is_program || SCRIPT_ENDINGS.iter().any(|ending| word.ends_with(ending)) {
            names.insert(word);
        }
    }
    names
}

fn is_in_path(character: char) -> bool {
    character.is_alphanumeric() || "/._-".contains(character)
}
