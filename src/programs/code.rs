//! The files that a command may run, directly or through other scripts.
//!
//! For `cd "$DIR" && ./check.sh` that is `check.sh`, each file that it sources, and the Makefile if it calls `make`.
//! Every candidate is taken, so the answer may hold too much. Where it may hold too little, [`Code::unread`] says so.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::mentions::{self, Mentions, spellings};
use super::{PROGRAMS, Power, Usage};
use crate::source::{Kind, Sources, limits, paths};
use crate::syntax::json;

/// What one command runs.
#[derive(Default)]
pub struct Code {
    pub files: Vec<CodeFile>,
    /// The first program, script or module that it runs, and whose code is not among the files.
    pub unread: Option<String>,
    /// It may run files of the project that nothing names, as a build tool does.
    pub loads_project: bool,
    /// Folders from which it imports modules by name, so that a new file there may be run.
    pub module_folders: Vec<PathBuf>,
}

pub struct CodeFile {
    pub path: PathBuf,
    /// Only this task of the file is run, and `bytes` is its command.
    pub task: Option<String>,
    pub bytes: Vec<u8>,
}

/// Where to look for the files that a command names.
pub struct CodeSearch<'a> {
    pub sources: &'a Sources,
    /// The folders that a relative path may start from.
    pub bases: Vec<PathBuf>,
    /// Nothing outside these folders is looked at.
    pub roots: &'a [&'a Path],
    /// Also take the files that it only reads, such as a hook's list of blocked commands.
    pub wants_data: bool,
    /// Other files are neither read nor reported.
    pub is_wanted: &'a dyn Fn(&Path) -> bool,
    pub is_executable: &'a dyn Fn(&Path) -> bool,
}

struct CodeWalk<'a> {
    search: CodeSearch<'a>,
    seen: HashSet<PathBuf>,
    pending: Vec<PathBuf>,
    code: Code,
}

impl<'a> CodeSearch<'a> {
    /// `texts` is one command line, or a program and its arguments.
    pub fn of_command(self, texts: &[String]) -> Code {
        let mut walk = self.walk();
        walk.command(texts);
        walk.finish()
    }

    pub fn of_files(self, files: Vec<PathBuf>) -> Code {
        let mut walk = self.walk();
        files.into_iter().for_each(|file| walk.take(file));
        walk.finish()
    }

    fn walk(self) -> CodeWalk<'a> {
        CodeWalk { search: self, seen: HashSet::default(), pending: Vec::new(), code: Code::default() }
    }
}

impl CodeWalk<'_> {
    fn command(&mut self, texts: &[String]) {
        let Mentions { running: words, reading, commands, .. } = match texts {
            [line] => Mentions::of_shell(line),
            _ => Mentions {
                running: texts.iter().flat_map(|text| spellings(text)).collect(),
                commands: vec![Usage::of_words(&texts.iter().map(String::as_str).collect::<Vec<_>>(), false)],
                ..Mentions::default()
            },
        };
        let words: BTreeSet<_> = words.into_iter().chain(texts.iter().cloned()).collect();
        reading.iter().for_each(|word| self.data(word, None));
        // A folder that it names may be where it changes to.
        let candidates = words.iter().flat_map(|word| self.candidates(word, None));
        let folders: Vec<_> = candidates.filter(|path| self.search.sources.is_folder(path)).collect();
        let new_folders = folders.into_iter().filter(|folder| self.seen.insert(folder.clone()));
        self.search.bases.extend(new_folders.take(limits::SCRIPT_FOLDERS));
        for word in &words {
            self.name(word, None, words.contains("-m").then_some("py"));
        }
        self.tasks(&words);
        self.note_unread(&commands, None);
    }

    /// Notes each command that may run code which is not in a file that was found.
    fn note_unread(&mut self, commands: &[Usage], folder: Option<&Path>) {
        for usage in commands {
            let is_found = |script: &String| self.candidates(script, folder).iter().any(|path| self.is_file(path));
            let is_read = match (usage.script(), usage.program) {
                (Some(script), _) => is_found(&script) && !usage.has_loading_prefix,
                // Such a program does more only if the line gives it a flag for that, or a script.
                (None, Some(program)) => {
                    let has_run_flag =
                        usage.arguments.iter().any(|word| program.run_flags.iter().any(|flag| word.starts_with(flag)));
                    let is_text_tool = !program.script_flags.is_empty() && !usage.stem().contains("system");
                    !usage.loads_project()
                        && !has_run_flag
                        && (is_text_tool || !program.gives_without_flags(Power::Run))
                }
                (None, None) => false,
            };
            if !is_read {
                self.code.unread.get_or_insert_with(|| usage.script().unwrap_or_else(|| usage.name.clone()));
                self.code.loads_project = true;
            }
        }
    }

    /// Takes the files that define the tasks of a runner among the words. Of a JSON file, only the named tasks count.
    fn tasks(&mut self, words: &BTreeSet<String>) {
        for file in words.iter().filter_map(|word| PROGRAMS.named(word)).flat_map(|program| &program.tasks) {
            let (name, key) = file.split_once('#').map_or((*file, None), |(name, key)| (name, Some(key)));
            for path in self.candidates(name, None) {
                match key {
                    _ if !self.is_file(&path) => {}
                    Some(key) => self.json_tasks(&path, key, words),
                    None => self.take(path),
                }
            }
        }
    }

    fn json_tasks(&mut self, path: &Path, key: &str, words: &BTreeSet<String>) {
        let Some(root) = self.search.sources.read(path).ok().and_then(|file| json::parse(&file.text).ok()) else {
            return;
        };
        for task in root.get(key).map_or(&[][..], |tasks| tasks.entries()) {
            let mut names = ["", "pre", "post"].iter().filter_map(|prefix| task.key.strip_prefix(prefix));
            if let Some(text) = task.node.text()
                && names.any(|name| words.contains(name))
                && self.seen.insert(path.join(&task.key))
            {
                self.code.files.push(CodeFile {
                    path: path.to_owned(),
                    task: Some(task.key.clone()),
                    bytes: text.into(),
                });
                self.command(&[text.to_owned()]);
            }
        }
    }

    /// Takes what a word may name. `folder` is that of the script which has it, and `language` makes it a module's name.
    fn name(&mut self, word: &str, folder: Option<&Path>, language: Option<&str>) {
        let mut paths = self.candidates(word, folder);
        if let Some((parent, name)) = word.rsplit_once('/').filter(|(_, name)| name.contains('*')) {
            let parents = self.candidates(parent, folder).into_iter();
            let entries = parents.flat_map(|parent| self.search.sources.entries(&parent).unwrap_or_default());
            let matches = |path: &PathBuf| glob::Pattern::new(name).is_ok_and(|glob| glob.matches(&paths::name(path)));
            paths = entries.map(|entry| entry.path).filter(matches).collect();
        }
        paths.extend(language.map(|language| self.module_files(word, folder, language)).unwrap_or_default());
        for path in paths {
            if self.is_file(&path) && self.is_code(&path) {
                self.take(path);
            }
        }
        self.data(word, folder);
    }

    fn module_files(&self, module: &str, folder: Option<&Path>, language: &str) -> Vec<PathBuf> {
        let stem = match language {
            "py" => module.trim_start_matches('.').replace('.', "/"),
            _ => module.trim_end_matches(".js").to_owned(),
        };
        let endings = PROGRAMS.module_endings.get(language).into_iter().flatten();
        endings.flat_map(|ending| self.candidates(&format!("{stem}{ending}"), folder)).collect()
    }

    /// Takes a list that the code may read. Source code that it looks at is its subject, and not part of it.
    fn data(&mut self, word: &str, folder: Option<&Path>) {
        if !self.search.wants_data {
            return;
        }
        for path in self.candidates(word, folder) {
            let is_data = !PROGRAMS.not_data.contains(&paths::extension(&path))
                && !PROGRAMS.not_data.contains(&paths::name(&path).as_str())
                && !PROGRAMS.code_extensions.contains(&paths::extension(&path))
                && folder.is_none_or(|folder| path.starts_with(folder) || word.contains('/'));
            if is_data && self.is_file(&path) {
                self.take(path);
            }
        }
    }

    /// The word from each base, as it is and without a first part, which may be a variable.
    fn candidates(&self, word: &str, folder: Option<&Path>) -> Vec<PathBuf> {
        let spellings = [Some(word), word.split_once('/').map(|(_, rest)| rest)].into_iter().flatten();
        let bases = || folder.into_iter().chain(self.search.bases.iter().map(PathBuf::as_path));
        let paths = spellings
            .filter(|word| !word.is_empty())
            .flat_map(|word| bases().map(move |base| paths::absolute(base, word)));
        paths.filter(|path| self.search.roots.iter().any(|root| path.starts_with(root))).collect()
    }

    fn is_file(&self, path: &Path) -> bool {
        self.search.sources.kind(path) == Some(Kind::File) && (self.search.is_wanted)(path)
    }

    fn is_code(&self, path: &Path) -> bool {
        has_code_name(path) || (self.search.is_executable)(path)
    }

    fn take(&mut self, path: PathBuf) {
        if self.seen.insert(path.clone()) && (self.search.is_wanted)(&path) {
            self.pending.push(path);
        }
    }

    fn finish(mut self) -> Code {
        while let Some(path) = self.pending.pop() {
            // The sources keep the failure, and the reports name it.
            let Ok(bytes) = self.search.sources.stored_bytes(&path, limits::FILE_BYTES) else {
                self.code.unread.get_or_insert_with(|| paths::name(&path));
                continue;
            };
            // A shell runs a script in any encoding, and takes a file for a binary only if its first line has a NUL.
            if bytes.iter().take_while(|byte| **byte != b'\n').any(|byte| *byte == 0) {
                self.code.unread.get_or_insert_with(|| paths::name(&path));
            } else if self.is_code(&path) || paths::name(&path).starts_with('.') {
                self.script(&String::from_utf8_lossy(&bytes), &path);
            }
            self.code.files.push(CodeFile { path, task: None, bytes });
        }
        self.code
    }

    fn script(&mut self, text: &str, path: &Path) {
        let (extension, folder) = (paths::extension(path), path.parent());
        let has_other_interpreter =
            text.lines().next().is_some_and(|line| line.starts_with("#!") && !line.trim_end().ends_with("sh"));
        let is_shell = matches!(extension, "" | "sh" | "bash" | "zsh") && !has_other_interpreter;
        // Files with these extensions hold command lines, in a syntax that is not a shell's.
        let starts_programs = matches!(extension, "ps1" | "bat" | "cmd" | "mk" | "fish")
            || PROGRAMS.running_words.iter().any(|word| text.contains(word));
        let Mentions { running, imported, reading, commands } =
            if is_shell { Mentions::of_shell(text) } else { Mentions::of_program(text, starts_programs) };
        running.iter().filter(|word| word.contains(['/', '.'])).for_each(|word| self.name(word, folder, None));
        imported.iter().for_each(|word| self.name(word, folder, Some(extension)));
        reading.iter().filter(|word| word.contains(['/', '.'])).for_each(|word| self.data(word, folder));
        if is_shell {
            self.tasks(&running);
            self.note_unread(&commands, folder);
            return;
        }
        let is_known = |module: &&str| {
            let package = module.trim_start_matches("node:").split(['.', '/']).next().unwrap_or_default();
            PROGRAMS.standard_modules.contains(&package)
                || self.module_files(module, folder, extension).iter().any(|file| self.is_file(file))
        };
        let unread = match mentions::imports(text).into_iter().find(|module| !is_known(module)) {
            _ if starts_programs || !PROGRAMS.module_endings.contains_key(extension) => Some(paths::name(path)),
            module => module.map(str::to_owned),
        };
        self.code.module_folders.extend(folder.map(Path::to_owned));
        if let Some(name) = unread {
            self.code.unread.get_or_insert(name);
            self.code.loads_project = true;
        }
    }
}

pub fn has_code_name(path: &Path) -> bool {
    let extension = paths::extension(path);
    extension.is_empty() || PROGRAMS.code_extensions.contains(&extension)
}
