//! The files of the repository that a command may run. Where the hook rules need certainty, this takes every candidate.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::host::{JsonFile, Memo, SETTING_KEYS};
use crate::privilege::{Privilege, Privileges, Run};
use crate::source::{Kind, Listing, Sources, Span, git, limits, paths};
use crate::syntax::shell::Line;

/// Each script with its path.
type Found = Vec<(PathBuf, Privilege)>;

pub(super) struct Scripts<'a> {
    sources: &'a Sources,
    root: &'a Path,
    /// The work tree's files that a commit would take. `None` if git cannot tell.
    shared: OnceLock<Option<HashSet<PathBuf>>>,
    found: Memo<(Run, Vec<PathBuf>), Found>,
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
    pub fn new(sources: &'a Sources, root: &'a Path) -> Self {
        Self { sources, root, shared: OnceLock::new(), found: Memo::default() }
    }

    /// Adds what their commands run, directly or through other scripts. A guard's scripts are limits too.
    pub fn add_to(&self, privileges: &mut Privileges, bases: &[&Path]) {
        for run in std::mem::take(&mut privileges.runs) {
            let bases: Vec<_> = bases.iter().map(|base| base.to_path_buf()).collect();
            for (path, script) in self.found.get((run.clone(), bases.clone()), || self.run_by(&run, bases)) {
                let span = Span::whole(path);
                if run.is_limit {
                    privileges.limit(script.clone(), Some(&span));
                }
                privileges.hold(script, Some(&span));
            }
        }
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
        let extension = paths::extension(path);
        extension.is_empty() || SETTING_KEYS.code_extensions.contains(&extension) || self.sources.is_executable(path)
    }
}

impl Walk<'_> {
    fn command(&mut self, texts: &[String]) {
        let mut words: BTreeSet<String> = texts.iter().cloned().collect();
        for text in texts {
            words.extend(Line::parse(text).words().map(|word| word.text.clone()));
            words.extend(tokens(text).map(str::to_owned));
        }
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
        for path in paths.into_iter().filter(|path| sources.kind(path) == Some(Kind::File)) {
            let is_data = self.wants_data
                && !SETTING_KEYS.not_data.contains(&paths::extension(&path))
                && !SETTING_KEYS.not_data.contains(&paths::name(&path).as_str());
            if self.scripts.is_code(&path)
                || (is_data && folder.is_none_or(|folder| path.starts_with(folder) || word.contains('/')))
            {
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
                contents: Arc::from(bytes),
                is_executable: sources.is_executable(&path),
            };
            self.found.push((path, script));
        }
        self.found
    }

    fn script(&mut self, text: &str, path: &Path) {
        let mut words = BTreeSet::new();
        for line in text.lines().map(str::trim_start).filter(|line| !line.starts_with('#') && !line.starts_with("//")) {
            let is_import = ["import", "require", "from "].iter().any(|word| line.contains(word));
            words.extend(
                tokens(line).filter(|word| is_import || word.contains(['/', '.'])).map(|word| (word, is_import)),
            );
        }
        for (word, is_import) in words {
            self.name(word, path.parent(), is_import.then(|| paths::extension(path)));
        }
    }
}

fn tokens(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !(character.is_alphanumeric() || "/._-+@*:".contains(character)))
        .filter(|word| !word.is_empty())
}
