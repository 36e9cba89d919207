//! The scripts that hooks, servers and allow rules run, as privileges, so that a change to a script is a change too.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use foldhash::HashSet;

use super::moves::Moves;
use crate::host::Memo;
use crate::privilege::{AutoCommand, Privilege, Privileges};
use crate::programs::{Code, CodeSearch, has_code_name};
use crate::source::{Kind, Listing, Sources, Span, git, paths};

/// Each script with its path.
type Found = Vec<(PathBuf, Privilege)>;

pub(super) struct Scripts<'a> {
    sources: &'a Sources,
    root: &'a Path,
    /// The work tree's files that a commit would take. `None` if git cannot tell.
    shared: OnceLock<Option<HashSet<PathBuf>>>,
    found: Memo<(AutoCommand, Vec<PathBuf>), Found>,
    pub moves: &'a Moves,
    ignores_run_bits: OnceLock<bool>,
}

impl<'a> Scripts<'a> {
    pub fn new(sources: &'a Sources, root: &'a Path, moves: &'a Moves) -> Self {
        Self {
            sources,
            root,
            moves,
            ignores_run_bits: OnceLock::new(),
            shared: OnceLock::new(),
            found: Memo::default(),
        }
    }

    /// Adds what their commands run, directly or through other scripts. A guard's scripts are limits too.
    pub fn add_to(&self, privileges: &mut Privileges, bases: &[&Path]) {
        let owned: Vec<_> = bases.iter().map(|base| base.to_path_buf()).collect();
        let found =
            |run: &AutoCommand| self.found.get((run.clone(), owned.clone()), || self.run_by(run, owned.clone()));
        for (run, hook) in std::mem::take(&mut privileges.prompt_hooks) {
            let scripts =
                found(&run).into_iter().map(|(_, script)| String::from_utf8_lossy(&script.identity()).into_owned());
            let can_refuse =
                |text: String| ["exit 2", "exit(2)", "\"block\"", "'block'"].iter().any(|mark| text.contains(mark));
            if run.texts.iter().cloned().chain(scripts).any(can_refuse) {
                privileges.limits.push(hook);
                privileges.runs.push(AutoCommand { is_limit: true, ..run });
            }
        }
        for run in std::mem::take(&mut privileges.runs) {
            for (path, script) in found(&run) {
                let span = Span::whole(path);
                if run.is_limit {
                    privileges.limit(script.clone(), Some(&span));
                }
                privileges.hold(script, Some(&span));
            }
        }
        self.moves.respell(privileges, &[bases, &[self.root]].concat(), has_code_name);
    }

    /// Adds a file, or each file of a folder, and what they run.
    pub fn add_programs(&self, privileges: &mut Privileges, base: &Path, name: &str) {
        let path = paths::absolute(base, name);
        let files = match self.sources.kind(&path) {
            Some(Kind::Folder) => Listing::of(self.sources, &path, &[]).files,
            Some(_) => vec![path],
            None => return,
        };
        for (path, script) in self.find(vec![base.to_owned()], false, |search| search.of_files(files)) {
            privileges.hold(script, Some(&Span::whole(path)));
        }
    }

    fn run_by(&self, run: &AutoCommand, bases: Vec<PathBuf>) -> Found {
        self.find(bases, run.is_limit, |search| search.of_command(&run.texts))
    }

    fn find(&self, bases: Vec<PathBuf>, wants_data: bool, find: impl FnOnce(CodeSearch) -> Code) -> Found {
        let is_wanted = |path: &Path| self.is_shared(path);
        let is_executable = |path: &Path| self.is_executable(path);
        let search = CodeSearch {
            sources: self.sources,
            bases,
            roots: &[self.root],
            wants_data,
            is_wanted: &is_wanted,
            is_executable: &is_executable,
        };
        let scripts = find(search).files.into_iter().map(|file| {
            let name = paths::display(self.root, &file.path);
            let script = match file.task {
                Some(task) => Privilege::Script {
                    name: format!("{name}#{task}"),
                    contents: file.bytes.into(),
                    is_executable: false,
                },
                None => Privilege::Script {
                    name,
                    contents: self.contents(&file.path, file.bytes),
                    is_executable: self.is_executable(&file.path),
                },
            };
            (file.path, script)
        });
        scripts.collect()
    }

    /// An ignored file, such as a build's output, is in no revision, so it would always seem new.
    fn is_shared(&self, path: &Path) -> bool {
        let files = || self.shared.get_or_init(|| git::unignored_files(self.root).ok().map(HashSet::from_iter));
        self.sources.revision().is_some()
            || files().as_ref().is_none_or(|files| path.ancestors().any(|path| files.contains(path)))
    }

    /// As a commit would have it.
    fn is_executable(&self, path: &Path) -> bool {
        match self.sources.revision().is_none()
            && *self.ignores_run_bits.get_or_init(|| git::ignores_run_bits(self.root))
        {
            true => git::is_executable_in_index(self.root, path),
            false => self.sources.is_executable(path),
        }
    }

    /// As a commit would have them.
    fn contents(&self, path: &Path, bytes: Vec<u8>) -> Arc<[u8]> {
        if memchr::memmem::find(&bytes, b"\r\n").is_none() || !git::converts_line_ends(self.root, path) {
            return bytes.into();
        }
        let is_kept = |at: &usize| bytes[*at] != b'\r' || bytes.get(at + 1) != Some(&b'\n');
        (0..bytes.len()).filter(is_kept).map(|at| bytes[at]).collect()
    }
}
