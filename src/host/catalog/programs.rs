//! The types of `programs.toml`, whose comments say what each key means.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use serde::Deserialize;

use super::PERMISSIONS;

const JSON: &str = include_str!(concat!(env!("OUT_DIR"), "/programs.json"));

pub static PROGRAMS: LazyLock<Programs> =
    LazyLock::new(|| serde_json::from_str(JSON).expect("the embedded catalog is tested to parse"));

static HARMLESS: LazyLock<Program> = LazyLock::new(Program::default);

type Names = Vec<&'static str>;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields, bound = "'de: 'static")]
pub struct Programs {
    harmless: Names,
    pub printers: Names,
    pub writers: Names,
    pub putters: Names,
    pub examples: Names,
    pub credentials: Names,
    pub own_limits: Names,
    pub self_running: Names,
    pub elevating: Names,
    pub relocating: Names,
    pub downloaders: Names,
    pub evaluators: Names,
    pub package_runners: Names,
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
    pub takes_module: bool,
    pub builds: bool,
    pub passes: bool,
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
            let checked = PERMISSIONS.read_only.iter().chain(PERMISSIONS.file_commands.keys());
            let mut all: BTreeMap<_, _> = checked.chain(&self.harmless).map(|name| (*name, &*HARMLESS)).collect();
            for (name, program) in &self.programs {
                all.extend(std::iter::once(name).chain(&program.also).map(|name| (*name, program)));
            }
            all
        })
    }

    /// The entry for the most words at the start of a command, and how many those are.
    pub fn find(&'static self, words: &[&str]) -> Option<(&'static Program, usize)> {
        (1..=words.len().min(3)).rev().find_map(|length| {
            let name = [&[unversioned(words[0])], &words[1..length]].concat().join(" ");
            Some((*self.all().get(name.as_str())?, length))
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
        let has_route = match power {
            Power::Run => false,
            Power::Read => !self.reads.is_empty(),
            Power::Write => !self.writes.is_empty() || !self.puts.is_empty(),
            Power::Fetch => !self.fetches.is_empty(),
        };
        has_route || !self.runs.is_empty() || self.may.contains(&Power::Run) || self.may.contains(&power)
    }

    /// Whether some flag makes it write or run more.
    pub fn has_flags(&self) -> bool {
        !(self.write_flags.is_empty() && self.in_place_flags.is_empty() && self.run_flags.is_empty())
    }

    pub fn is_harmless(&self) -> bool {
        std::ptr::eq(self, &*HARMLESS)
    }

    /// Whether a file of the project can make it run code.
    pub fn loads_project(&self) -> bool {
        self.builds || self.script.is_some()
    }
}

/// `/usr/bin/python3.12` is `python`.
pub fn unversioned(program: &str) -> &str {
    let name = program.rsplit('/').next().unwrap_or(program);
    match name.trim_end_matches(|character: char| character.is_ascii_digit() || character == '.') {
        "" => name,
        _ if PERMISSIONS.file_commands.contains_key(name) => name,
        stem => stem,
    }
}
