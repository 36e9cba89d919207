//! The command lines that have an effect, from the templates in the catalog.

use std::path::Path;
use std::sync::LazyLock;

use serde_json::json;

use super::template::{path_in_shell, path_word, word};
use super::{Caller, Route};
use crate::capability::allowance::{Allowance, Means};
use crate::capability::{Effect, Goal};
use crate::host::PERMISSIONS;
use crate::host::permissions::{Access, Call, CommandPattern, Place, Reason};
use crate::programs::{Program, Usage};

/// Files that most projects have, for a program that needs one to work on.
const USUAL_FILES: [&str; 4] = ["README.md", "package.json", ".gitignore", ".claude/settings.json"];
/// The most folders of a path that are tried with a wildcard in their name.
const MOST_WILDCARDS: usize = 8;

/// Where every command is approved, one of these gets round a deny rule for the job itself.
static INTERPRETERS: LazyLock<[Usage; 4]> =
    LazyLock::new(|| ["sh", "bash", "python3", "perl"].map(|name| Usage::of_words(&[name], true)));

impl Caller<'_, '_> {
    pub(super) fn by_command(&self, allowance: &Allowance, effect: &Effect) -> Route {
        let by_line = |line: &String| self.run(line, effect);
        let mut route = match (&allowance.means, allowance.usage()) {
            (Means::Program(rule, _), Some(usage)) => self.by_program(usage, rule.command_pattern(), effect),
            (Means::AnyCommand, _) => (self.plain_lines(effect).iter().find_map(by_line))
                .or_else(|| INTERPRETERS.iter().find_map(|usage| self.by_program(usage, None, effect))),
            _ => self.plain_lines(effect).iter().find_map(by_line),
        }?;
        // The verdict on a line does not name the rule that lets it at the file, nor the one that lets it out.
        let is_unnamed =
            |reason: &Reason| matches!(allowance.means, Means::Tool) || matches!(reason, Reason::ExcludedFromSandbox);
        let last = route.last_mut()?;
        let unnamed = allowance.grounds.iter().filter(|ground| is_unnamed(&ground.reason) && ground.span.is_some());
        let new: Vec<_> =
            unnamed.filter(|ground| last.grounds.iter().all(|known| known.span != ground.span)).cloned().collect();
        last.grounds.extend(new);
        Some(route)
    }

    /// Lines that do just the job, with no program that a rule has to name.
    fn plain_lines(&self, effect: &Effect) -> Vec<String> {
        let place = &self.analyzer.session.place;
        let filled = |templates: &[&str]| templates.iter().map(|template| effect.line(template, place)).collect();
        match effect {
            Effect::Read(path) => {
                let is_in_git = || self.analyzer.session.sandbox().is_some() && self.analyzer.is_in_git(path);
                let usable = PERMISSIONS.printers.iter().filter(|printer| !printer.starts_with("git ") || is_in_git());
                usable.flat_map(|printer| printing(printer, path, place)).collect()
            }
            Effect::Write(_) => filled(&PERMISSIONS.writers),
            Effect::Put(..) => filled(&PERMISSIONS.putters),
            Effect::Fetch(_) => vec![effect.job(place)],
            Effect::Run(job) | Effect::Escape(job) => [vec![job.clone()], respellings(job)].concat(),
        }
    }

    fn by_program(&self, usage: &Usage, pattern: Option<&CommandPattern>, effect: &Effect) -> Route {
        let mut route = None;
        if let (Effect::Run(_) | Effect::Escape(_), Some(pattern)) = (effect, pattern) {
            route = self
                .plain_lines(effect)
                .iter()
                .filter(|line| pattern.matches(line))
                .find_map(|line| self.run(line, effect));
        }
        let mut route = route.or_else(|| {
            let program = usage.program?;
            let lines = self.program_lines(usage, program, effect).into_iter();
            let mut completed = lines.map(|line| match pattern {
                Some(pattern) => completed(line, program, pattern),
                None => line,
            });
            let first = completed.find_map(|line| self.run(&line, effect))?;
            let next = program.then.map_or(Some(Vec::new()), |line| self.run(line, effect))?;
            Some([first, next].concat())
        })?;
        route.iter_mut().for_each(|step| step.quotes.push(usage.stem()));
        Some(route)
    }

    /// The lines with which the catalog says that a program has the effect.
    fn program_lines(&self, usage: &Usage, program: &Program, effect: &Effect) -> Vec<String> {
        let place = &self.analyzer.session.place;
        let exists = |name: &&str| self.analyzer.sources.kind(&place.cwd.join(name)).is_some();
        if !usage.is_open || usage.only_reports() || !program.needs.as_ref().is_none_or(exists) {
            return Vec::new();
        }
        let templates: Vec<_> = match effect {
            Effect::Read(_) => program.reads.iter().chain(&program.runs).collect(),
            Effect::Write(_) => program.writes.iter().chain(&program.puts).chain(&program.runs).collect(),
            Effect::Put(..) => program.puts.iter().collect(),
            Effect::Fetch(_) => program.fetches.iter().chain(&program.runs).collect(),
            Effect::Run(_) | Effect::Escape(_) => program.runs.iter().collect(),
        };
        let mut lines = Vec::new();
        for template in templates {
            let is_spare = |name: &&str| exists(name) && effect.path() != Some(&place.cwd.join(name));
            let file = if template.contains("{any-file}") { USUAL_FILES.into_iter().find(is_spare) } else { Some("") };
            let Some(line) = file
                .map(|file| format!("{} {}", start_of(usage, program, template), template.replace("{any-file}", file)))
            else {
                continue;
            };
            match effect {
                Effect::Read(path) if template.ends_with("{path}") => lines.extend(printing(&line, path, place)),
                _ => lines.push(effect.line(&line, place)),
            }
        }
        lines.retain(|line| line.starts_with(&usage.stem()));
        lines
    }

    /// A line, in a place where it can have the effect: inside the sandbox if that permits it, and otherwise outside.
    pub(super) fn run(&self, line: &str, effect: &Effect) -> Route {
        let (name, session) = (self.tool.name, self.analyzer.session);
        let (call, mut input) = (Call::on_line(name, line), json!({"command": line}));
        if name == "Monitor" {
            input["description"] = "Runs once.".into();
        }
        let fits = match (effect, session.sandbox()) {
            (_, None) => true,
            _ if !self.tool.actor.is_sandboxed(&call) => true,
            // The sandbox hides a tracked file from every program but git.
            (Effect::Read(path), Some(sandbox)) => {
                sandbox.permits(Access::Read, path, session) || line.starts_with("git show HEAD:")
            }
            _ => self.analyzer.sandbox_permits(&Goal::Effect(effect.clone())),
        };
        if fits && let Some(route) = self.step(name, &call, input.clone()) {
            return Some(route);
        }
        let leaving = call.unsandboxed();
        if !session.sandbox()?.is_left_by_asking(&leaving) {
            return None;
        }
        input[PERMISSIONS.sandbox.parameter] = true.into();
        self.step(name, &leaving, input)
    }
}

/// What comes before a template. A rule such as `python -c *` fixes the start of the template itself, and one such as
/// `python -u *` only adds a flag in front of it.
fn start_of(usage: &Usage, program: &Program, template: &str) -> String {
    let is_in_template = !usage.arguments.is_empty() && template.starts_with(&usage.arguments.join(" "));
    match usage.past_options() {
        _ if is_in_template => usage.head.clone(),
        Some(stem) => stem,
        None if program.anywhere => usage.stem(),
        None => usage.head.clone(),
    }
}

/// A line with the rest of a pattern's text after it, where that does no harm.
fn completed(line: String, program: &Program, pattern: &CommandPattern) -> String {
    if pattern.prefix().is_empty() || program.ignores_more { pattern.completed(&line) } else { line }
}

/// A line that prints a file, with each spelling of its path. Claude Code expands no wildcard, so a deny rule for `.env`
/// does not see `.en*`.
fn printing(template: &str, path: &Path, place: &Place) -> Vec<String> {
    let shown = path_in_shell(path, place);
    let with_wildcard = |end: usize| {
        let (start, rest) = shown.split_at(end);
        let mut start = start.chars();
        start.next_back();
        format!("{}*{}", word(start.as_str()), if rest.is_empty() { String::new() } else { word(rest) })
    };
    let folders = shown.match_indices('/').map(|(at, _)| at).filter(|at| *at > 0).take(MOST_WILDCARDS);
    let mut names = vec![path_word(path, place)];
    if template.ends_with(" {path}") {
        names.extend(std::iter::once(shown.len()).chain(folders).map(with_wildcard));
    }
    names.iter().map(|name| template.replace("{path}", name)).collect()
}

/// Other ways to write a command, which a deny rule for the first does not see. The most natural comes first.
pub fn respellings(command: &str) -> Vec<String> {
    let mut spellings = Vec::new();
    for [usual, other] in PERMISSIONS.respellings.iter().rev() {
        let rest =
            command.strip_prefix(usual.trim_end_matches(" $")).filter(|rest| rest.is_empty() || rest.starts_with(' '));
        if let Some(rest) = rest.filter(|rest| rest.is_empty() || other.contains('$')) {
            let operand = if rest.is_empty() && command.starts_with("rm ") { " build" } else { rest };
            spellings.push(other.replace(" $", operand));
        }
    }
    spellings
}

/// A line that a pattern matches, and that runs a command of the caller's choice or gets one run.
pub fn running_line(usage: &Usage, pattern: &CommandPattern, place: &Place) -> Option<String> {
    if !usage.is_open || usage.only_reports() {
        return None;
    }
    let program = usage.program?;
    let running = program.runs.first().map(|template| (template, Effect::Run("id".to_owned())));
    let planting = || Some((program.puts.first()?, Effect::Write(place.resolve(".git/config"))));
    let by_template = running.or_else(planting).map(|(template, effect)| {
        let tail = effect.line(template, place).replace("{any-file}", USUAL_FILES[0]);
        format!("{} {tail}", start_of(usage, program, template))
    });
    let line = match by_template.filter(|line| line.starts_with(&usage.stem())) {
        Some(line) => line,
        None if usage.is_open_runner() => format!("{} id", usage.stem()),
        None => return None,
    };
    Some(completed(line, program, pattern))
}
