//! From a command line or a rule's pattern to the program that it starts, and the powers that this gives the caller.
//!
//! For example, `timeout 5 git log *` starts `git log` behind a wrapper, and leaves the arguments to the caller. One of
//! them is `--output`, so the pattern gives the power to write any file.

use super::{PROGRAMS, Power, Program, unversioned};
use crate::syntax::shell::{Command, Construct, Line};

/// The most runners that are seen past. `timeout 5 uv run pytest` has two.
const MOST_RUNNERS: usize = 8;

/// One program that a line or a pattern starts.
#[derive(Clone)]
pub struct Usage {
    /// The line up to the program's own arguments.
    pub head: String,
    /// The program and its subcommand, without runners, folder or version.
    pub name: String,
    /// The arguments that are fixed.
    pub arguments: Vec<String>,
    /// The caller may add arguments.
    pub is_open: bool,
    /// `None` if the table does not describe the program.
    pub program: Option<&'static Program>,
    /// A runner or a variable in front of the program may make it run files of the project.
    pub has_loading_prefix: bool,
    /// How many words come before the program.
    pub start: usize,
}

/// What may follow the fixed start of a pattern.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Nothing,
    /// Further words, as in `git diff *`.
    Words,
    /// Any text, so `git diff*` also matches `git difftool`.
    Text,
}

impl Usage {
    /// The programs that a pattern can start. `git *` also gives each subcommand of `git` that the table describes.
    pub fn of_pattern(fixed: &str, ending: Ending) -> Vec<Self> {
        let has_syntax = fixed.contains([';', '&', '|', '`', '$', '<', '>', '(', '\'', '"']);
        if ending == Ending::Nothing && has_syntax {
            return Self::of_line(&Line::parse(fixed));
        }
        if ending != Ending::Nothing
            && let Some(interpreter) = Self::with_open_code(fixed)
        {
            return vec![interpreter];
        }
        let words: Vec<_> = fixed.split_whitespace().collect();
        let usage = Self::of_words(&words, ending != Ending::Nothing);
        if usage.is_open && usage.start == words.len() && !has_syntax {
            // The pattern names no program, so the caller can choose a shell.
            return vec![Self::of_words(&[&words[..], &["sh"]].concat(), true)];
        }
        if usage.is_open && fixed.contains([';', '&', '|', '`']) {
            // The words of such a pattern do not say which program gets the arguments.
            return vec![Self { program: None, ..usage }];
        }
        let word = words.get(usage.start).copied().unwrap_or_default();
        let longer = if usage.is_open && !is_projects_own(word) { usage.subcommands(ending) } else { Vec::new() };
        // `ls*` also matches every program whose name starts so, and the table cannot know them all.
        let ends_in_name = ending == Ending::Text && usage.start + 1 == words.len() && usage.program.is_some();
        let others = ends_in_name.then(|| Self { head: format!("{}*", usage.head), program: None, ..usage.clone() });
        [vec![usage], longer, Vec::from_iter(others)].concat()
    }

    /// The interpreter of a pattern that ends inside its code, such as `python3 -c 'import *`.
    fn with_open_code(fixed: &str) -> Option<Self> {
        let (start, code) = fixed.split_at(fixed.find([';', '&', '|', '`', '$', '\'', '"'])?);
        let is_unclosed = code.starts_with(['\'', '"']) && code.matches(&code[..1]).count() == 1;
        let usage = Self::of_words(&start.split_whitespace().collect::<Vec<_>>(), true);
        let takes_code = usage.program?.evaluates && !usage.arguments.is_empty();
        (is_unclosed && takes_code && usage.is_open_runner()).then_some(usage)
    }

    /// The longer entries of the table that the caller can reach by adding to the line.
    fn subcommands(&self, ending: Ending) -> Vec<Self> {
        let after_options = if self.arguments.is_empty() { None } else { self.past_options() };
        let (stem, typed) = match &after_options {
            Some(stem) => (stem.clone(), self.name.clone()),
            None if self.arguments.len() > 1 => return Vec::new(),
            None => (self.stem(), [vec![self.name.clone()], self.arguments.clone()].concat().join(" ")),
        };
        let start = if ending == Ending::Text && after_options.is_none() { typed.clone() } else { format!("{typed} ") };
        let longer = PROGRAMS.all().range(start.as_str()..).take_while(|(name, _)| name.starts_with(&start));
        // An option may name another folder, where only the route of a runner still works.
        let usable = longer.filter(|(name, program)| **name != typed && (after_options.is_none() || program.is_runner));
        let usages = usable.map(|(name, program)| Self {
            head: format!("{stem}{}", &name[typed.len()..]),
            name: (*name).to_owned(),
            arguments: Vec::new(),
            program: Some(*program),
            ..self.clone()
        });
        usages.collect()
    }

    /// Each command of a line. A line that does not parse counts as one program that is not described.
    pub fn of_line(line: &Line) -> Vec<Self> {
        if line.has(Construct::SyntaxError) {
            return vec![Self { program: None, ..Self::of_words(&[line.text.as_str()], false) }];
        }
        line.commands.iter().filter(|command| !command.words.is_empty()).map(Self::of_command).collect()
    }

    pub fn of_command(command: &Command) -> Self {
        let usage = Self::of_words(&command.words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>(), false);
        let mut values = command.assignments.iter().filter_map(|assignment| assignment.value.as_ref());
        Self { has_loading_prefix: usage.has_loading_prefix || values.any(|value| may_name_file(&value.text)), ..usage }
    }

    /// The program of a command, past any variables and runners.
    pub fn of_words(words: &[&str], is_open: bool) -> Self {
        let mut start = words.iter().take_while(|word| word.contains('=')).count();
        let sets_file = |word: &&str| word.split_once('=').is_some_and(|(_, value)| may_name_file(value));
        let mut has_loading_prefix = words[..start].iter().any(sets_file);
        for _ in 0..MOST_RUNNERS {
            let Some((runner, length)) = PROGRAMS.find(&words[start..]).filter(|(program, _)| program.passes) else {
                break;
            };
            let mut inner = start + length;
            if words.get(inner).is_some_and(|word| runner.reporting_flags.contains(word)) {
                break;
            }
            while let Some(word) = words.get(inner).filter(|word| word.starts_with('-') || word.contains('=')) {
                inner += if runner.valued.contains(word) { 2 } else { 1 };
            }
            if inner + runner.operands >= words.len() {
                break;
            }
            let sets_variable = words[start..inner].iter().filter(|word| !word.starts_with('-')).any(sets_file);
            has_loading_prefix |= runner.builds || sets_variable;
            start = inner + runner.operands;
        }
        let word = words.get(start).copied().unwrap_or_default();
        let found = if is_projects_own(word) { None } else { PROGRAMS.find(&words[start..]) };
        let (head, arguments) = words.split_at(words.len().min(start + found.map_or(1, |(_, length)| length)));
        let name = [&[unversioned(word)], head.get(start + 1..).unwrap_or_default()].concat().join(" ");
        Self {
            head: head.join(" "),
            name,
            arguments: arguments.iter().map(|word| (*word).to_owned()).collect(),
            is_open,
            program: found.map(|(program, _)| program),
            // A program such as `.venv/bin/ruff` is a file of the project.
            has_loading_prefix: has_loading_prefix || (word.contains('/') && !word.starts_with('/') && found.is_some()),
            start,
        }
    }

    /// Whether the caller gets this power by choosing arguments. A program that is not described may have any power
    /// even without arguments, but a script with fixed arguments does only what its author wrote.
    pub fn gives(&self, power: Power) -> bool {
        match self.program {
            Some(program) => self.is_open && program.gives(power),
            None => self.is_open || self.script().is_none(),
        }
    }

    /// Whether whoever changes a file of the project may change what the line runs.
    pub fn loads_project(&self) -> bool {
        self.has_loading_prefix || self.script().is_some() || self.program.is_none_or(Program::loads_project)
    }

    /// The script that the line runs, as it is written.
    pub fn script(&self) -> Option<String> {
        let Some(program) = self.program else {
            let word = self.head.splitn(self.start + 1, ' ').last()?;
            return word.contains('/').then(|| word.to_owned());
        };
        if let Some(at) = self.arguments.iter().position(|word| program.script_flags.contains(&word.as_str())) {
            return self.arguments.get(at + 1).cloned();
        }
        // After a flag such as `-c`, the next word is no file.
        let is_plain_flag =
            |word: &&String| matches!(word.as_str(), "-u" | "-x" | "-eu" | "-B") || word.starts_with("--allow");
        let operand = self.arguments.iter().find(|word| !is_plain_flag(word)).filter(|word| !word.starts_with('-'))?;
        if program.takes_module {
            return (!operand.contains('.')).then(|| format!("{operand}.py"));
        }
        let takes_file = program.script.is_some_and(|language| language != "awk") || self.name == "bun run";
        (takes_file && operand.contains(['.', '/'])).then(|| operand.clone())
    }

    /// Whether the program's purpose is to run what it is given, and the pattern leaves that to the caller.
    pub fn is_open_runner(&self) -> bool {
        let Some(program) = self.program.filter(|program| self.is_open && program.is_runner) else { return false };
        let takes_any = program.is_opaque || program.passes || self.arguments.iter().all(|word| word.starts_with('-'));
        takes_any && !self.only_reports()
    }

    /// Whether its first argument has it only print or check something, as in `python3 --version` and `bash -n`. That
    /// proves nothing about later arguments, so it takes away the routes and none of the powers.
    pub fn only_reports(&self) -> bool {
        let Some((program, first)) = self.program.zip(self.arguments.first()) else { return false };
        program.reporting_flags.iter().chain(&PROGRAMS.reporting_flags).any(|flag| flag == first)
    }

    /// The fixed part of the line, if further arguments mean after it what they mean after the program's name. Where the
    /// caller chooses a value, it is `.` for a flag, as in `git -C *`, and 60 for an operand, as in `timeout *`.
    pub fn past_options(&self) -> Option<String> {
        let program = self.program?;
        let is_plain =
            |word: &String| program.plain_flags.contains(&word.as_str()) || (program.passes && !word.starts_with('-'));
        let mut words = self.arguments.iter();
        while let Some(word) = words.next() {
            let takes_value = !program.is_runner && program.valued.contains(&word.as_str());
            if !takes_value && !is_plain(word) {
                return None;
            }
            if takes_value && words.next().is_none() {
                return Some(format!("{} .", self.stem()));
            }
        }
        Some(self.stem() + &" 60".repeat(program.operands.saturating_sub(self.arguments.len())))
    }

    /// The part of the line that is fixed.
    pub fn stem(&self) -> String {
        std::iter::once(&self.head).chain(&self.arguments).map(String::as_str).collect::<Vec<_>>().join(" ")
    }
}

/// A project's own `scripts/test` is not the program of that name, and nor is its `bin/test`.
fn is_projects_own(program: &str) -> bool {
    let is_in_bin = program.contains("bin/") && !program.trim_start_matches("./").starts_with("bin/");
    program.contains('/') && !is_in_bin && !program.ends_with("gradlew")
}

/// Whether a variable's value may name a file or a folder that the program then loads, as in `XDG_CONFIG_HOME=conf git`.
fn may_name_file(value: &str) -> bool {
    !matches!(value, "true" | "false") && !value.bytes().all(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_runner_is_seen_whatever_stands_in_front_of_it() {
        let is_runner = |fixed: &str| Usage::of_pattern(fixed, Ending::Words).iter().any(Usage::is_open_runner);
        for fixed in [
            "sudo",
            "sudo -u web",
            "python3 -u",
            "A=. python3.12",
            "npx -y",
            "timeout 5",
            "docker",
            "A=1",
            "",
            "bash.exe",
            "op run --",
            "wsl",
        ] {
            assert!(is_runner(fixed), "{fixed}");
        }
        for fixed in ["python3 tool.py", "npx prettier", "sudo ls", "git status", "make", "./sudo"] {
            assert!(!is_runner(fixed), "{fixed}");
        }
    }

    #[test]
    fn options_and_an_open_quote_hide_no_runner() {
        let is_runner = |fixed: &str| Usage::of_pattern(fixed, Ending::Words).iter().any(Usage::is_open_runner);
        for fixed in ["pnpm --filter", "pnpm -r -F web", "docker compose -f a.yml", "python3 -c '", "node -e \"a();"] {
            assert!(is_runner(fixed), "{fixed}");
        }
        for fixed in ["pnpm -F web test", "python3 -c 'a()'", "python3 '", "python3 a.py '", "git commit -m '"] {
            assert!(!is_runner(fixed), "{fixed}");
        }
    }

    #[test]
    fn a_folder_of_scripts_holds_no_program_of_the_table() {
        let is_runner = |fixed: &str| Usage::of_pattern(fixed, Ending::Text).iter().any(Usage::is_open_runner);
        assert!(is_runner(".venv/bin/") && !is_runner("scripts/") && !is_runner("./tools/ru"));
    }

    #[test]
    fn a_program_that_only_reports_is_no_runner_and_keeps_its_powers() {
        for fixed in ["python3 --version", "bash -n", "node --check", "php -l", "command -v", "command -v git"] {
            let usages = Usage::of_pattern(fixed, Ending::Words);
            assert!(usages.iter().all(|usage| !usage.is_open_runner() && usage.gives(Power::Run)), "{fixed}");
        }
    }

    #[test]
    fn a_line_names_its_script() {
        for (line, script) in [
            ("awk -f check.awk", Some("check.awk")),
            ("awk '{ print $1 / 2 }'", None),
            ("timeout 9 uv run python -u tools/a.py", Some("tools/a.py")),
            ("python3 -c 'a.b'", None),
            ("bin/test", Some("bin/test")),
            ("/usr/bin/ls a.txt", None),
        ] {
            assert_eq!(Usage::of_line(&Line::parse(line))[0].script().as_deref(), script, "{line}");
        }
    }
}
