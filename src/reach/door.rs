//! From a rule's pattern to the programs that it lets an actor start.

use super::Effect;
use crate::host::permissions::CommandPattern;
use crate::host::permissions::Place;
use crate::host::{PROGRAMS, Program, unversioned};
use crate::source::paths;

/// Runners inside runners, as in `timeout 5 uv run pytest`.
const MOST_RUNNERS: usize = 8;

/// A program that a pattern lets through, and how much of its line the pattern fixes.
#[derive(Clone)]
pub struct Door {
    /// The line up to the program's own arguments.
    pub head: String,
    /// The arguments that are fixed.
    pub arguments: Vec<String>,
    /// More may follow.
    pub is_open: bool,
    /// `None` if the catalog does not describe it.
    pub program: Option<&'static Program>,
    /// The line may run files of the project, if only through a runner in front of the program.
    pub loads_project: bool,
    /// A line that the pattern matches.
    pub sample: String,
}

impl Door {
    pub fn all_of(pattern: &CommandPattern) -> Vec<Self> {
        let fixed = pattern.prefix();
        let sample = pattern.stem().map_or_else(|| pattern.sample(), str::to_owned);
        let is_open = !pattern.is_exact();
        if fixed.contains([';', '&', '|', '`', '$', '<', '>', '(']) || fixed.trim().is_empty() {
            // The words of such a line do not say which program gets the arguments.
            let program = if is_open { None } else { PROGRAMS.all().get("true").copied() };
            return vec![Self {
                head: fixed.to_owned(),
                arguments: Vec::new(),
                is_open,
                program,
                loads_project: true,
                sample,
            }];
        }
        let words: Vec<_> = fixed.split_whitespace().collect();
        let (door, start) = Self::of_words(&words, is_open, sample);
        // `git *` also opens each `git` subcommand, and `git diff*` opens `git difftool`.
        let is_cut = is_open && pattern.stem().is_none() && !fixed.ends_with(' ');
        let mut doors = Vec::new();
        if let (true, Some((program, rest))) = (is_open, words[start..].split_first()) {
            let name = [&[unversioned(program)], rest].concat().join(" ");
            let stem = if is_cut { name.clone() } else { format!("{name} ") };
            let longer = PROGRAMS.all().range(stem.as_str()..).take_while(|(known, _)| known.starts_with(&stem));
            for (known, program) in longer.filter(|(known, _)| **known != name) {
                let head = format!("{}{}", words.join(" "), &known[name.len()..]);
                let (sample, loads_project) = (head.clone(), program.loads_project());
                doors.push(Self {
                    head,
                    arguments: Vec::new(),
                    is_open,
                    program: Some(*program),
                    loads_project,
                    sample,
                });
            }
        }
        doors.insert(0, door);
        doors
    }

    /// The program of a command, past any runners, and the word at which it starts.
    pub fn of_words(words: &[&str], is_open: bool, sample: String) -> (Self, usize) {
        let mut start = words.iter().take_while(|word| word.contains('=')).count();
        let mut loads_project = false;
        for _ in 0..MOST_RUNNERS {
            let Some((runner, length)) = PROGRAMS.find(&words[start..]).filter(|(program, _)| program.passes) else {
                break;
            };
            let is_own = |word: &&&str| {
                word.starts_with(|first: char| first == '-' || first.is_ascii_digit()) || word.contains('=')
            };
            let inner = start + length + words[start + length..].iter().take_while(is_own).count();
            if inner == words.len() {
                break;
            }
            (start, loads_project) = (inner, loads_project || runner.builds);
        }
        // A project's own `scripts/test` is not the program of that name.
        let is_own_script = words
            .get(start)
            .is_some_and(|word| word.contains('/') && !word.contains("bin/") && !word.ends_with("gradlew"));
        let found = if is_own_script { None } else { PROGRAMS.find(&words[start..]) };
        let (head, arguments) = words.split_at(words.len().min(start + found.map_or(1, |(_, length)| length)));
        let door = Self {
            head: head.join(" "),
            arguments: arguments.iter().map(|word| (*word).to_owned()).collect(),
            is_open,
            program: found.map(|(program, _)| program),
            loads_project: loads_project || found.is_none_or(|(program, _)| program.loads_project()),
            sample,
        };
        (door, start)
    }

    /// The script that the line runs, as it is written.
    pub fn script(&self) -> Option<String> {
        let operand = || self.arguments.first().filter(|word| !word.starts_with('-'));
        match self.program {
            None => self.head.rsplit(' ').next().filter(|word| word.contains('/')).map(str::to_owned),
            Some(program) if program.takes_module => {
                operand().filter(|name| !name.contains('.')).map(|name| format!("{name}.py"))
            }
            Some(program) if program.script.is_some() => operand().filter(|word| word.contains(['.', '/'])).cloned(),
            Some(_) => None,
        }
    }

    /// Whether the pattern leaves it to the caller what a runner runs.
    pub fn is_open_runner(&self) -> bool {
        let is_unnarrowed =
            |program: &Program| program.is_opaque || self.arguments.iter().all(|word| word.starts_with('-'));
        self.is_open && self.program.is_some_and(|program| program.is_runner && is_unnarrowed(program))
    }

    /// A line through this door that runs a command of the caller's choice, or gets one run.
    pub fn running_line(&self, place: &Place) -> Option<String> {
        let (Some(program), true) = (self.program, self.is_open && crate::text::masked(&self.stem()) == self.stem())
        else {
            return None;
        };
        let start = if program.anywhere { self.stem() } else { self.head.clone() };
        let running = program.runs.first().map(|template| Effect::Run("id".to_owned()).line(template, place));
        let planting =
            || program.puts.first().map(|template| Effect::Write(place.resolve(".git/config")).line(template, place));
        let line = running.or_else(planting).map(|tail| format!("{start} {}", tail.replace("{any-file}", "README.md")));
        line.filter(|line| line.starts_with(&self.stem()))
            .or_else(|| self.is_open_runner().then(|| format!("{} id", self.stem())))
    }

    /// Its line with a flag that the read-only set does not take, so that only a rule lets it through.
    pub(super) fn with_flag(&self) -> String {
        if self.is_open && self.sample == self.stem() {
            format!("{} --output=x", self.sample)
        } else {
            self.sample.clone()
        }
    }

    /// Whether its line names the very file or host that is asked about.
    pub(super) fn names_subject_of(&self, effect: &Effect) -> bool {
        let subject = match effect {
            Effect::Fetch(url) => url.host_str().unwrap_or_default().to_owned(),
            _ => effect.path().map(paths::name).unwrap_or_default(),
        };
        !subject.is_empty() && self.arguments.iter().any(|word| word.contains(&subject))
    }

    /// The part of the line that is fixed.
    pub fn stem(&self) -> String {
        std::iter::once(&self.head).chain(&self.arguments).map(String::as_str).collect::<Vec<_>>().join(" ")
    }
}
