//! The files of the repository that a command may run. Where the hook rules need certainty, this takes every candidate.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::moves::Moves;
use super::script_text::{Mentions, spellings};
use crate::host::{JsonFile, Memo, SETTING_KEYS};
use crate::privilege::{Privilege, Privileges, Run};
use crate::source::{Kind, Listing, Sources, Span, git, limits, paths};

/// Each script with its path.
type Found = Vec<(PathBuf, Privilege)>;

pub(super) struct Scripts<'a> {
    sources: &'a Sources,
    root: &'a Path,
    /// The work tree's files that a commit would take. `None` if git cannot tell.
    shared: OnceLock<Option<HashSet<PathBuf>>>,
    found: Memo<(Run, Vec<PathBuf>), Found>,
    pub moves: &'a Moves,
    ignores_run_bits: OnceLock<bool>,
}

/// The search from one command.
struct Walk<'a> {
    scripts: &'a Scripts<'a>,
    /// What a relative path may hang from.
    bases: Vec<PathBuf>,
    /// A guard is as good as the lists that it reads.
    wants_data: bool,
    seen: HashSet<PathBuf>,
    pending: Vec<PathBuf>,
    found: Found,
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
        let found = |run: &Run| self.found.get((run.clone(), owned.clone()), || self.run_by(run, owned.clone()));
        for (run, hook) in std::mem::take(&mut privileges.prompt_hooks) {
            let scripts =
                found(&run).into_iter().map(|(_, script)| String::from_utf8_lossy(&script.identity()).into_owned());
            let can_refuse =
                |text: String| ["exit 2", "exit(2)", "\"block\"", "'block'"].iter().any(|mark| text.contains(mark));
            if run.texts.iter().cloned().chain(scripts).any(can_refuse) {
                privileges.limits.push(hook);
                privileges.runs.push(Run { is_limit: true, ..run });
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
        let mut walk = self.walk(vec![base.to_owned()], false);
        match self.sources.kind(&path) {
            Some(Kind::Folder) => {
                Listing::of(self.sources, &path, &[]).files.into_iter().for_each(|file| walk.take(file))
            }
            Some(_) => walk.take(path),
            None => {}
        }
        walk.finish().into_iter().for_each(|(path, script)| privileges.hold(script, Some(&Span::whole(path))));
    }

    fn run_by(&self, run: &Run, bases: Vec<PathBuf>) -> Found {
        let mut walk = self.walk(bases, run.is_limit);
        walk.command(&run.texts);
        walk.finish()
    }

    fn walk(&self, bases: Vec<PathBuf>, wants_data: bool) -> Walk<'_> {
        Walk { scripts: self, bases, wants_data, seen: HashSet::new(), pending: Vec::new(), found: Vec::new() }
    }

    /// An ignored file, such as a build's output, is in no revision, so it would always seem new.
    fn is_shared(&self, path: &Path) -> bool {
        let files = || self.shared.get_or_init(|| git::unignored_files(self.root).ok().map(HashSet::from_iter));
        self.sources.revision().is_some()
            || files().as_ref().is_none_or(|files| path.ancestors().any(|path| files.contains(path)))
    }

    fn is_code(&self, path: &Path) -> bool {
        has_code_name(path) || self.is_executable(path)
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

impl Walk<'_> {
    fn command(&mut self, texts: &[String]) {
        let Mentions { running: words, reading, .. } = match texts {
            [line] => Mentions::of_shell(line),
            _ => Mentions { running: texts.iter().flat_map(|text| spellings(text)).collect(), ..Mentions::default() },
        };
        let words: BTreeSet<_> = words.into_iter().chain(texts.iter().cloned()).collect();
        reading.iter().for_each(|word| self.data(word, None));
        // A folder that it names may be where it changes to.
        let folders: Vec<_> = words
            .iter()
            .flat_map(|word| self.candidates(word, None))
            .filter(|path| self.scripts.sources.is_folder(path))
            .collect();
        self.bases
            .extend(folders.into_iter().filter(|folder| self.seen.insert(folder.clone())).take(limits::SCRIPT_FOLDERS));
        for word in &words {
            self.name(word, None, words.contains("-m").then_some("py"));
            for file in SETTING_KEYS.task_files.get(word.as_str()).into_iter().flatten() {
                self.tasks(file, &words);
            }
        }
    }

    /// Of a JSON file, only the tasks that are among the words count.
    fn tasks(&mut self, file: &str, words: &BTreeSet<String>) {
        let (name, key) = file.split_once('#').map_or((file, None), |(name, key)| (name, Some(key)));
        for path in
            self.candidates(name, None).into_iter().filter(|path| self.scripts.sources.kind(path) == Some(Kind::File))
        {
            let Some(key) = key else {
                self.take(path);
                continue;
            };
            let Some(Ok(json)) = JsonFile::read(self.scripts.sources, &path) else { continue };
            for task in json.root.get(key).map_or(&[][..], |tasks| tasks.entries()) {
                let is_named = ["", "pre", "post"]
                    .iter()
                    .any(|prefix| task.key.strip_prefix(prefix).is_some_and(|name| words.contains(name)));
                if let Some(text) = task.node.text()
                    && is_named
                    && self.seen.insert(path.join(&task.key))
                {
                    let name = format!("{}#{}", paths::display(self.scripts.root, &path), task.key);
                    self.found.push((
                        path.clone(),
                        Privilege::Script { name, contents: text.as_bytes().into(), is_executable: false },
                    ));
                    self.command(&[text.to_owned()]);
                }
            }
        }
    }

    /// Takes what a word may name. `folder` is that of the script which has it, and `language` makes it a module's name.
    fn name(&mut self, word: &str, folder: Option<&Path>, language: Option<&str>) {
        let sources = self.scripts.sources;
        let mut paths = self.candidates(word, folder);
        if let Some((parent, _)) = word.rsplit_once('/').filter(|(_, name)| name.contains('*')) {
            let entries = self
                .candidates(parent, folder)
                .into_iter()
                .flat_map(|parent| sources.entries(&parent).unwrap_or_default());
            paths = entries
                .map(|entry| entry.path)
                .filter(|path| {
                    glob::Pattern::new(&paths::name(word.as_ref()))
                        .is_ok_and(|pattern| pattern.matches(&paths::name(path)))
                })
                .collect();
        }
        for ending in language.and_then(|language| SETTING_KEYS.module_endings.get(language)).into_iter().flatten() {
            let module = match language {
                Some("py") => word.trim_start_matches('.').replace('.', "/"),
                _ => word.trim_end_matches(".js").to_owned(),
            };
            paths.extend(self.candidates(&format!("{module}{ending}"), folder));
        }
        let files =
            paths.into_iter().filter(|path| sources.kind(path) == Some(Kind::File) && self.scripts.is_code(path));
        files.collect::<Vec<_>>().into_iter().for_each(|path| self.take(path));
        self.data(word, folder);
    }

    /// Takes a list that a guard may read. Source code that it looks at is its subject, and not part of it.
    fn data(&mut self, word: &str, folder: Option<&Path>) {
        if !self.wants_data {
            return;
        }
        for path in self.candidates(word, folder) {
            let is_data = !SETTING_KEYS.not_data.contains(&paths::extension(&path))
                && !SETTING_KEYS.not_data.contains(&paths::name(&path).as_str())
                && !SETTING_KEYS.code_extensions.contains(&paths::extension(&path))
                && folder.is_none_or(|folder| path.starts_with(folder) || word.contains('/'));
            if is_data && self.scripts.sources.kind(&path) == Some(Kind::File) {
                self.take(path);
            }
        }
    }

    /// The word from each base, as it is and without a first part, which may be a variable.
    fn candidates(&self, word: &str, folder: Option<&Path>) -> Vec<PathBuf> {
        let spellings = [Some(word), word.split_once('/').map(|(_, rest)| rest)]
            .into_iter()
            .flatten()
            .filter(|word| !word.is_empty());
        let bases = || folder.into_iter().chain(self.bases.iter().map(PathBuf::as_path));
        let paths = spellings.flat_map(|word| bases().map(move |base| paths::absolute(base, word)));
        paths.filter(|path| path.starts_with(self.scripts.root)).collect()
    }

    fn take(&mut self, path: PathBuf) {
        if self.seen.insert(path.clone()) && self.scripts.is_shared(&path) {
            self.pending.push(path);
        }
    }

    fn finish(mut self) -> Found {
        let Scripts { sources, root, .. } = self.scripts;
        while let Some(path) = self.pending.pop() {
            // The sources keep the failure, and `diff` reports it.
            let Ok(bytes) = sources.stored_bytes(&path, limits::FILE_BYTES) else { continue };
            // A shell runs a script in any encoding, and takes a file for a binary only if its first line has a NUL.
            let is_binary = bytes.iter().take_while(|byte| **byte != b'\n').any(|byte| *byte == 0);
            if !is_binary && (self.scripts.is_code(&path) || paths::name(&path).starts_with('.')) {
                self.script(&String::from_utf8_lossy(&bytes), &path);
            }
            let script = Privilege::Script {
                name: paths::display(root, &path),
                contents: self.scripts.contents(&path, bytes),
                is_executable: self.scripts.is_executable(&path),
            };
            self.found.push((path, script));
        }
        self.found
    }

    fn script(&mut self, text: &str, path: &Path) {
        let (extension, folder) = (paths::extension(path), path.parent());
        let has_other_interpreter =
            text.lines().next().is_some_and(|line| line.starts_with("#!") && !line.trim_end().ends_with("sh"));
        let Mentions { running, imported, reading } = match extension {
            "" | "sh" | "bash" | "zsh" if !has_other_interpreter => Mentions::of_shell(text),
            // These hold command lines, in a syntax that is not a shell's.
            "ps1" | "bat" | "cmd" | "mk" | "fish" => Mentions::of_program(text, true),
            _ => Mentions::of_program(text, SETTING_KEYS.running_words.iter().any(|word| text.contains(word))),
        };
        running.iter().filter(|word| word.contains(['/', '.'])).for_each(|word| self.name(word, folder, None));
        imported.iter().for_each(|word| self.name(word, folder, Some(extension)));
        reading.iter().filter(|word| word.contains(['/', '.'])).for_each(|word| self.data(word, folder));
    }
}

fn has_code_name(path: &Path) -> bool {
    let extension = paths::extension(path);
    extension.is_empty() || SETTING_KEYS.code_extensions.contains(&extension)
}
