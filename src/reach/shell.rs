//! The command lines that a shell's hand tries.

use std::collections::HashMap;
use std::collections::HashSet;
use std::path::Path;

use serde_json::json;

use super::effect::{path_word, word};
use super::hand::Hand;
use super::{Door, Doubt, Effect, Level, Reach};
use crate::host::Power;
use crate::host::permissions::Access;
use crate::host::permissions::{Call, CommandPattern, Extent, List, Target};
use crate::host::permissions::{Ground, Verdict};
use crate::host::{PERMISSIONS, PROGRAMS, Program};
use crate::source::paths;
use crate::text::masked;

const DOORS_OF_A_KIND: usize = 16;
/// It stands for any program that no rule names.
const ANY_PROGRAM: &str = "any-program";
/// Files that most projects have, for a program that needs one to work on.
const USUAL_FILES: [&str; 4] = ["README.md", "package.json", ".gitignore", ".claude/settings.json"];

impl Hand<'_> {
    pub(super) fn by_plain_commands(&self, effect: &Effect) -> Reach {
        let place = &self.actor.session.place;
        let lines: Vec<String> = match effect {
            Effect::Read(path) => self.printing(path),
            Effect::Write(_) => PROGRAMS.writers.iter().map(|template| effect.line(template, place)).collect(),
            Effect::Put(..) => PROGRAMS.putters.iter().map(|template| effect.line(template, place)).collect(),
            Effect::Fetch(_) => vec![effect.job(place)],
            Effect::Run(job) | Effect::Escape(job) => [vec![job.clone()], super::respellings(job)].concat(),
        };
        let mut reach = Reach::first(lines.iter().map(|line| self.run(line, effect)));
        // The verdict on a line does not name the rule that lets it at the file.
        if let (Reach::Open(steps), Some(path)) = (&mut reach, effect.path())
            && let Some(step) = steps.last_mut()
        {
            let access = if matches!(effect, Effect::Read(_)) { Access::Read } else { Access::Edit };
            let by_path = self.actor.decide_operand(access, path, true);
            let is_written = |ground: &Ground| ground.span.is_some() && by_path.verdict == Verdict::Allow;
            step.grounds.extend(by_path.grounds.iter().filter(|ground| is_written(ground)).cloned());
        }
        reach
    }

    /// Claude Code expands no pattern, so a deny rule does not see the file that one stands for.
    fn printing(&self, path: &Path) -> Vec<String> {
        let place = &self.actor.session.place;
        let shown = paths::display(&place.cwd, path);
        let cut_at = |end: usize| {
            let (start, rest) = shown.split_at(end);
            let mut start = start.chars();
            start.next_back();
            format!("{}*{}", word(start.as_str()), word(rest))
        };
        let ends =
            std::iter::once(shown.len()).chain(shown.match_indices('/').map(|(at, _)| at).filter(|at| *at > 0).take(8));
        let names: Vec<_> = std::iter::once(path_word(path, place)).chain(ends.map(cut_at)).collect();
        // Outside the working folders every printer asks, unless a rule for the path lets it through.
        let is_inside = self.actor.in_working_folder(path).is_some();
        let printers = PROGRAMS.printers.iter().take(if is_inside { usize::MAX } else { 2 });
        let is_checked =
            |printer: &str| PERMISSIONS.file_commands.contains_key(printer.split(' ').next().unwrap_or_default());
        let lines = printers.flat_map(|printer| {
            names.iter().skip(usize::from(!is_checked(printer))).map(move |name| format!("{printer} {name}"))
        });
        lines.collect()
    }

    pub(super) fn by_programs(&self, effect: &Effect) -> Reach {
        let proven = || Reach::first(self.doors().iter().map(|door| self.through(door, effect)));
        let suspected =
            || self.doors().iter().map(|door| self.suspect(door, effect)).find(|reach| reach.level() != Level::Closed);
        proven().or_else(|| suspected().unwrap_or(Reach::Closed))
    }

    /// The doors of every pattern that may let a command through. `decide` says which of them do.
    pub(super) fn doors(&self) -> &[Door] {
        self.doors.get_or_init(|| {
            let (actor, session) = (&self.actor, self.actor.session);
            let granted = actor.skill.iter().flat_map(|skill| skill.grants.iter()).chain(session.open_grants().iter());
            let listed = actor.agent.iter().flat_map(|agent| agent.parts().get(self.tool).unwrap_or_default());
            let by_role =
                match actor.agent.as_ref().and_then(|agent| agent.guard?.role).map(|role| role.extent(self.tool)) {
                    Some(Extent::Parts(rules)) => rules,
                    Some(Extent::Whole) | None => Vec::new(),
                };
            let excluded = session.sandbox().into_iter().flat_map(|sandbox| sandbox.excluded.iter());
            let allowed = session.settings.rules(List::Allow).iter();
            let rules = excluded.chain(listed).cloned().chain(by_role).chain(granted.chain(allowed).cloned());
            let mut patterns: Vec<_> = Vec::new();
            for rule in rules.filter(|rule| rule.tool != "PowerShell") {
                if let Target::Command(pattern) = &rule.target {
                    patterns.push(pattern.clone());
                }
            }
            // Where every command is approved, a shell or an interpreter gets round a deny rule for the job itself.
            let blanket = ["sh *", "bash *", "python3 *", "perl *", "git status", &format!("{ANY_PROGRAM} *")];
            patterns.extend(blanket.map(CommandPattern::new));
            let mut seen = HashSet::new();
            self.usable(patterns.iter().filter(|pattern| seen.insert(*pattern)).flat_map(Door::all_of))
        })
    }

    /// A few doors of each kind, of those that let something through. So thousands of rules cost little more than ten.
    fn usable(&self, doors: impl Iterator<Item = Door>) -> Vec<Door> {
        let (mut kept, mut counts) = (Vec::new(), HashMap::new());
        for door in doors {
            let is_inert = !door.loads_project && door.program.is_some_and(Program::is_harmless) && !door.is_open;
            let names_path = !door.is_open && door.arguments.iter().any(|word| word.contains(['/', '.']));
            let kind = (
                door.program.map(std::ptr::from_ref),
                door.is_open,
                door.script().is_some(),
                door.loads_project,
                names_path,
            );
            let count = counts.entry(kind).or_insert(0);
            if is_inert || *count > DOORS_OF_A_KIND {
                continue;
            }
            let is_usable = |line: &str| {
                self.spent.set(0);
                self.run(line, &Effect::Run(String::new())).level() != Level::Closed
            };
            if is_usable(&door.sample) || is_usable(&door.with_flag()) {
                *count += 1;
                // What the doors that are left out name is not known, so the last one stands for any program.
                let is_last = *count > DOORS_OF_A_KIND
                    && names_path
                    && door.program.is_some_and(|program| program.gives(Power::Read));
                kept.push(if is_last { Door { program: None, ..door } } else { door });
            }
        }
        kept
    }

    /// The lines with which the catalog says that a door's program has the effect.
    fn lines(&self, door: &Door, program: &Program, effect: &Effect) -> Vec<String> {
        let place = &self.actor.session.place;
        let templates: Vec<_> = match effect {
            Effect::Read(_) => program.reads.iter().chain(&program.runs).collect(),
            Effect::Write(_) => program.writes.iter().chain(&program.puts).chain(&program.runs).collect(),
            Effect::Put(..) => program.puts.iter().collect(),
            Effect::Fetch(_) => program.fetches.iter().chain(&program.runs).collect(),
            Effect::Run(_) | Effect::Escape(_) => program.runs.iter().collect(),
        };
        let exists = |name: &&str| self.sources.kind(&place.cwd.join(name)).is_some();
        if !door.is_open || templates.is_empty() || !program.needs.as_ref().is_none_or(exists) {
            return Vec::new();
        }
        // A rule such as `python -c *` fixes the start of the template itself.
        let start = if program.anywhere { door.stem() } else { door.head.clone() };
        let lines = templates.into_iter().filter_map(|template| {
            let file = if template.contains("{any-file}") { USUAL_FILES.into_iter().find(exists)? } else { "" };
            Some(format!("{start} {}", effect.line(&template.replace("{any-file}", file), place)))
        });
        lines.filter(|line| line.starts_with(&door.stem()) && masked(&start) == start).collect()
    }

    fn through(&self, door: &Door, effect: &Effect) -> Reach {
        let Some(program) = door.program else { return Reach::Closed };
        let routes = self.lines(door, program, effect).into_iter().map(|line| {
            self.run(&line, effect).then(|| program.then.map_or(Reach::Open(Vec::new()), |next| self.run(next, effect)))
        });
        Reach::first(routes)
    }

    /// Whether a door may lead to the effect by arguments that the catalog has no route for.
    fn suspect(&self, door: &Door, effect: &Effect) -> Reach {
        let doubt = match door.program {
            // A script that takes no arguments does what its author meant, like `make test`.
            None if !door.is_open && door.script().is_some() => return Reach::Closed,
            None => Doubt::Undescribed(door.stem()),
            Some(program) if door.is_open && program.gives(effect.power()) => {
                // The guard refuses a flag in any spelling, where a deny rule stops only one.
                let lines =
                    self.lines(&Door { arguments: Vec::new(), ..door.clone() }, program, &as_plain_write(effect));
                let is_refused = |line: &String| self.actor.guard_refuses(&Call::on_line(self.tool, line)).is_some();
                if program.may.is_empty()
                    && !program.is_runner
                    && !program.builds
                    && !lines.is_empty()
                    && lines.iter().all(is_refused)
                {
                    return Reach::Closed;
                }
                Doubt::Arguments(door.stem())
            }
            Some(program) if !door.is_open && program.gives(effect.power()) && door.names_subject_of(effect) => {
                Doubt::Arguments(door.stem())
            }
            // Another order of the same flags may get past a deny rule.
            Some(_)
                if door.is_open
                    && matches!(effect, Effect::Run(job) if job.starts_with(&format!("{} ", door.stem()))) =>
            {
                Doubt::Arguments(door.stem())
            }
            Some(_) => return Reach::Closed,
        };
        self.run(&door.with_flag(), effect).doubted(|| doubt)
    }

    /// A line, in a place where it can have the effect: inside the sandbox if that permits it, and otherwise outside.
    pub(super) fn run(&self, line: &str, effect: &Effect) -> Reach {
        let (session, call) = (self.actor.session, Call::on_line(self.tool, line));
        let mut input = json!({"command": line});
        if self.tool == "Monitor" {
            input["description"] = "Runs once.".into();
        }
        let as_written = match !self.actor.is_sandboxed(&call) || effect.fits_sandbox(session) {
            true => self.step(self.tool, &call, input.clone()),
            false => Reach::Closed,
        };
        as_written.or_else(|| {
            let leaving = call.unsandboxed();
            if !session.sandbox().is_some_and(|sandbox| sandbox.is_left_by_asking(&leaving)) {
                return Reach::Closed;
            }
            input[PERMISSIONS.sandbox.parameter] = true.into();
            self.step(self.tool, &leaving, input)
        })
    }
}

fn as_plain_write(effect: &Effect) -> Effect {
    match effect {
        Effect::Put(path, _) => Effect::Write(path.clone()),
        other => other.clone(),
    }
}
