//! From a rule's pattern to the programs that it lets an actor start.

use std::collections::HashSet;
use std::sync::Arc;

use super::{CommandPattern, PermissionRule, Target};
use crate::groups::grouped;
use crate::host::{PROGRAMS, Program, unversioned};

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

/// Doors that are alike in this lead to the same places, so a search tries only a few of them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct DoorKind {
    /// The address of the catalog's entry.
    program: Option<usize>,
    is_open: bool,
    runs_script: bool,
    loads_project: bool,
    pub names_path: bool,
}

/// The doors of some rules that may lead anywhere, each with its place among them all.
pub struct DoorsByKind(pub Vec<(DoorKind, Vec<(usize, Door)>)>);

impl DoorsByKind {
    pub(super) fn of(rules: &[Arc<PermissionRule>]) -> Self {
        let mut seen = HashSet::new();
        let patterns = rules.iter().filter_map(|rule| match &rule.target {
            Target::Command(pattern) if rule.tool != "PowerShell" && seen.insert(pattern) => Some(pattern),
            _ => None,
        });
        let doors = patterns.flat_map(Door::all_of).filter(|door| !door.is_inert());
        Self(grouped(doors.enumerate(), |(_, door)| door.kind()))
    }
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

    fn is_inert(&self) -> bool {
        !self.loads_project && !self.is_open && self.program.is_some_and(Program::is_harmless)
    }

    fn kind(&self) -> DoorKind {
        DoorKind {
            program: self.program.map(|program| std::ptr::from_ref(program) as usize),
            is_open: self.is_open,
            runs_script: self.script().is_some(),
            loads_project: self.loads_project,
            names_path: !self.is_open && self.arguments.iter().any(|word| word.contains(['/', '.'])),
        }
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

    /// The part of the line that is fixed.
    pub fn stem(&self) -> String {
        std::iter::once(&self.head).chain(&self.arguments).map(String::as_str).collect::<Vec<_>>().join(" ")
    }
}
