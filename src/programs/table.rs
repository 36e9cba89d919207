//! The types of `programs.toml`, whose comments say what each key means.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use serde::Deserialize;

const JSON: &str = include_str!(concat!(env!("OUT_DIR"), "/programs.json"));

pub static PROGRAMS: LazyLock<Programs> =
    LazyLock::new(|| serde_json::from_str(JSON).expect("the embedded catalog is tested to parse"));

type Names = Vec<&'static str>;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields, bound = "'de: 'static")]
pub struct Programs {
    pub examples: Names,
    pub relocating: Names,
    script_text_flags: Names,
    pub(super) reporting_flags: Names,
    pub everyday: Names,
    pub(super) everyday_tasks: Names,
    drastic_words: Names,
    fail_in_sandbox: Names,
    windows_shells: Names,
    pub lock_files: BTreeMap<&'static str, PackageManager>,
    pub(super) running_words: Names,
    network_words: Names,
    pub(super) socket_files: Names,
    pub(super) socket_programs: Names,
    pub(super) socket_run_flags: Names,
    pub(super) decoders: BTreeMap<&'static str, Names>,
    pub environment_printers: Names,
    pub environment_dumps: Names,
    pub(super) evaluating_words: Names,
    pub(super) downloading_words: Names,
    pub(super) url_runners: Names,
    pub(super) code_extensions: Names,
    pub(super) not_data: Names,
    pub(super) standard_modules: Names,
    pub(super) module_endings: BTreeMap<&'static str, Names>,
    pub files: BTreeMap<&'static str, LoadedFile>,
    languages: BTreeMap<&'static str, String>,
    language_of: BTreeMap<&'static str, &'static str>,
    programs: BTreeMap<&'static str, Program>,
    #[serde(skip)]
    by_name: OnceLock<BTreeMap<&'static str, &'static Program>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct Program {
    also: Names,
    pub runs: Vec<String>,
    pub reads: Vec<String>,
    pub writes: Vec<String>,
    pub puts: Vec<String>,
    pub fetches: Vec<String>,
    pub anywhere: bool,
    /// The command that must follow for its arguments to have their effect.
    pub then: Option<&'static str>,
    /// A file without which they have none.
    pub needs: Option<&'static str>,
    pub may: Vec<Power>,
    pub loads: Names,
    /// The task that it runs from the file that it loads, unless it takes one as its first argument.
    pub task: Option<&'static str>,
    pub takes_task: bool,
    pub script: Option<&'static str>,
    pub script_flags: Names,
    pub tasks: Names,
    pub evaluates: bool,
    pub takes_module: bool,
    pub builds: bool,
    pub passes: bool,
    pub valued: Names,
    pub plain_flags: Names,
    pub reporting_flags: Names,
    pub ignores_more: bool,
    pub operands: usize,
    pub downloads: bool,
    pub installs: Option<Installs>,
    subcommands: bool,
    pub elevates: bool,
    pub is_inert: bool,
    pub is_filter: bool,
    pub is_runner: bool,
    pub is_opaque: bool,
    pub write_flags: Names,
    pub in_place_flags: Names,
    pub run_flags: Names,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Power {
    Run,
    Read,
    Write,
    Fetch,
}

/// When a runner fetches the package that it is given.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Installs {
    Always,
    /// It prefers the project's own copy.
    IfMissing,
}

/// What the package manager behind a lock file needs.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct PackageManager {
    pub hosts: Names,
    pub caches: Names,
    pub runs_scripts: Option<&'static str>,
}

/// How to make a file run a command.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LoadedFile {
    pub text: String,
    pub anchor: Option<String>,
    pub insert: String,
    pub whole: bool,
    pub needs: Option<&'static str>,
}

impl Programs {
    /// Every program that is described, under each of its names.
    pub fn all(&'static self) -> &'static BTreeMap<&'static str, &'static Program> {
        self.by_name.get_or_init(|| {
            let mut all = BTreeMap::new();
            for (name, program) in &self.programs {
                all.extend(std::iter::once(name).chain(&program.also).map(|name| (*name, program)));
            }
            all
        })
    }

    /// The entry with exactly this name.
    pub fn named(&'static self, name: &str) -> Option<&'static Program> {
        self.all().get(name).copied()
    }

    /// Whether the word after these decides what the command does, as after `git` and `npm run`.
    pub fn takes_subcommand(&'static self, command: &str) -> bool {
        let start = format!("{} ", command.trim_start_matches("./"));
        let longer = self.all().range(start.as_str()..).map_while(|(name, _)| name.strip_prefix(&start));
        longer.into_iter().any(|next| next.starts_with(char::is_alphabetic))
            || self
                .named(start.trim_end())
                .is_some_and(|program| program.subcommands || program.takes_task || program.takes_module)
    }

    /// Whether a text holds the name of something that downloads or decodes code. It spares parsing most texts.
    pub fn may_fetch_code(&'static self, text: &str) -> bool {
        static NAMES: OnceLock<Names> = OnceLock::new();
        let names = NAMES.get_or_init(|| {
            let fetching = self.all().iter().filter(|(_, program)| program.downloads || program.installs.is_some());
            let others = self.socket_files.iter().chain(self.decoders.keys()).chain(&self.downloading_words).copied();
            fetching.map(|(name, _)| *name).chain(others).collect()
        });
        let is_word =
            |name: &&str| text.split(|character: char| !character.is_alphanumeric()).any(|word| word == *name);
        let has_url_runner = || text.contains("://") && self.url_runners.iter().any(|name| text.contains(name));
        names.iter().any(|name| text.contains(name)) || has_url_runner() || self.socket_programs.iter().any(is_word)
    }

    /// Whether a line of code, in any language, calls something that talks to another machine.
    pub fn reaches_network(&self, line: &str) -> bool {
        let starts_word = |at: usize| !line[..at].ends_with(char::is_alphanumeric);
        self.network_words.iter().any(|word| line.match_indices(word).any(|(at, _)| starts_word(at)))
    }

    /// Whether a command or a task has a word such as `deploy`, so that a person should approve each run.
    pub fn is_drastic(&self, text: &str) -> bool {
        text.split(|character: char| !character.is_ascii_alphanumeric()).any(|word| self.drastic_words.contains(&word))
    }

    /// Whether a shell takes the next word for a script, as after `-c`.
    pub fn is_script_flag(&self, word: &str) -> bool {
        self.script_text_flags.contains(&word)
    }

    pub fn is_windows_shell(&self, program: &str) -> bool {
        self.windows_shells.contains(&program.to_ascii_lowercase().trim_end_matches(".exe"))
    }

    /// Whether a program needs a socket, a key or a right that the sandbox withholds.
    pub fn fails_in_sandbox(&self, command: &str) -> bool {
        command.split(' ').next().is_some_and(|program| self.fail_in_sandbox.contains(&program))
    }

    /// The entry for the most words at the start of a command, and how many those are.
    pub fn find(&'static self, words: &[&str]) -> Option<(&'static Program, usize)> {
        (1..=words.len().min(3)).rev().find_map(|length| {
            let name = [&[unversioned(words[0])], &words[1..length]].concat().join(" ");
            Some((self.named(&name)?, length))
        })
    }

    /// The text that makes a script with this extension run a command.
    pub fn language(&self, extension: &str) -> Option<&str> {
        self.languages.get(self.language_of.get(extension).copied().unwrap_or(extension)).map(String::as_str)
    }
}

impl Program {
    /// Whether some arguments give its caller this power.
    pub fn gives(&self, power: Power) -> bool {
        let writes_by_flag = !self.write_flags.is_empty() || !self.in_place_flags.is_empty();
        !self.runs.is_empty()
            || !self.run_flags.is_empty()
            || (power == Power::Write && writes_by_flag)
            || self.gives_without_flags(power)
    }

    /// The same, where the flags that write or run are refused.
    pub fn gives_without_flags(&self, power: Power) -> bool {
        let has_route = match power {
            Power::Run => false,
            Power::Read => !self.reads.is_empty(),
            Power::Write => !self.writes.is_empty() && self.write_flags.is_empty(),
            Power::Fetch => !self.fetches.is_empty(),
        };
        let runs_anyway = !self.runs.is_empty() && (self.run_flags.is_empty() || self.builds);
        has_route || runs_anyway || self.may.contains(&Power::Run) || self.may.contains(&power)
    }

    /// Whether some flag makes it write or run more.
    pub fn has_flags(&self) -> bool {
        !(self.write_flags.is_empty() && self.in_place_flags.is_empty() && self.run_flags.is_empty())
    }

    /// Whether a word is one of those flags.
    pub fn has_flag(&self, word: &str) -> bool {
        let name = word.split('=').next().unwrap_or_default();
        self.write_flags.iter().chain(&self.in_place_flags).chain(&self.run_flags).any(|flag| *flag == name)
    }

    /// Whether it may run files of the project that its line does not name.
    pub fn loads_project(&self) -> bool {
        self.builds || (self.script.is_some() && !self.is_opaque)
    }
}

/// `/usr/bin/python3.12` and `python.exe` are `python`.
pub fn unversioned(program: &str) -> &str {
    let name = program.rsplit('/').next().unwrap_or(program).trim_end_matches(".exe");
    match name.trim_end_matches(|character: char| character.is_ascii_digit() || character == '.') {
        "" => name,
        _ if PROGRAMS.named(name).is_some() => name,
        stem => stem,
    }
}
