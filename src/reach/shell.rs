//! The command lines that a shell's hand tries.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::LazyLock;

use serde_json::json;

use super::effect::{path_in_shell, path_word, word};
use super::hand::Hand;
use super::{Doubt, Effect, Level, Reach};
use crate::host::Power;
use crate::host::permissions::Access;
use crate::host::permissions::Door;
use crate::host::permissions::{Call, DoorsByKind, Extent, List, PermissionRule, RuleSet};
use crate::host::permissions::{Ground, Verdict};
use crate::host::{PERMISSIONS, PROGRAMS, Program};
use crate::text::masked;

const DOORS_OF_A_KIND: usize = 16;
/// It stands for any program that no rule names.
const ANY_PROGRAM: &str = "any-program";
/// Files that most projects have, for a program that needs one to work on.
const USUAL_FILES: [&str; 4] = ["README.md", "package.json", ".gitignore", ".claude/settings.json"];

/// Where every command is approved, a shell or an interpreter gets round a deny rule for the job itself.
static BLANKET: LazyLock<RuleSet> = LazyLock::new(|| {
    let patterns = ["sh *", "bash *", "python3 *", "perl *", "git status", &format!("{ANY_PROGRAM} *")];
    patterns.iter().map(|pattern| PermissionRule::made_up(format!("Bash({pattern})"), List::Allow)).collect()
});

impl Hand<'_> {
    pub(super) fn by_plain_commands(&self, effect: &Effect) -> Reach {
        let place = &self.actor.session.place;
        let lines: Vec<String> = match effect {
            Effect::Read(path) => self.printing(path),
            Effect::Write(_) => {
                PROGRAMS.writers.iter().chain(&PROGRAMS.putters).map(|template| effect.line(template, place)).collect()
            }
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
        let shown = path_in_shell(path, place);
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
            let listed = actor.agent.iter().flat_map(|agent| agent.parts().get(self.tool).unwrap_or_default());
            let by_role =
                match actor.agent.as_ref().and_then(|agent| agent.guard?.role).map(|role| role.extent(self.tool)) {
                    Some(Extent::Parts(rules)) => rules,
                    Some(Extent::Whole) | None => Vec::new(),
                };
            let own: RuleSet = listed.cloned().chain(by_role).collect();
            let sets = [
                session.sandbox().map(|sandbox| &sandbox.excluded),
                Some(&own),
                actor.skill.map(|skill| &skill.grants),
                Some(session.open_grants()),
                Some(session.settings.rules(List::Allow)),
                Some(&BLANKET),
            ];
            self.usable(sets.into_iter().flatten().flat_map(RuleSet::doors))
        })
    }

    /// A few doors of each kind, of those that let something through. So thousands of rules cost little more than ten.
    fn usable<'d>(&self, lists: impl Iterator<Item = &'d DoorsByKind>) -> Vec<Door> {
        let is_usable = |line: &str| {
            self.spent.set(0);
            self.run(line, &Effect::Run(String::new())).level() != Level::Closed
        };
        let (mut kept, mut counts, mut seen) = (Vec::new(), HashMap::new(), HashSet::new());
        for (list, DoorsByKind(kinds)) in lists.enumerate() {
            for (kind, doors) in kinds {
                let count = counts.entry(kind).or_insert(0);
                let new = doors.iter().filter(|(_, door)| seen.insert((kind, &door.sample, door.stem())));
                let usable = new.filter(|(_, door)| is_usable(&door.sample) || is_usable(&door.with_flag()));
                for (at, door) in usable.take(DOORS_OF_A_KIND + 1 - *count) {
                    *count += 1;
                    // What the doors that are left out name is not known, so the last one stands for any program.
                    let is_last = *count > DOORS_OF_A_KIND
                        && kind.names_path
                        && door.program.is_some_and(|program| program.gives(Power::Read));
                    kept.push((
                        (list, *at),
                        if is_last { Door { program: None, ..door.clone() } } else { door.clone() },
                    ));
                }
            }
        }
        kept.sort_by_key(|(place, _)| *place);
        kept.into_iter().map(|(_, door)| door).collect()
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
