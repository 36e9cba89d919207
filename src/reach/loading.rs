//! Routes through a file that an allowed command runs, such as a Makefile.

use std::path::Path;

use super::effect::Code;
use super::team::Team;
use super::{Doubt, Effect, Level, Reach, Search};
use crate::host::permissions::Door;
use crate::host::{LoadedFile, PROGRAMS};
use crate::source::{limits, paths};
use crate::text::masked;

/// The task that is run where a rule leaves the choice.
const USUAL_TASK: &str = "test";
const LONGEST_ANCHOR: usize = 120;

impl<'a> Search<'a> {
    pub(super) fn through_loaded_files(&self, team: &Team<'a>, effect: &Effect) -> Reach {
        let mut best = Reach::Closed;
        for member in team.members.iter().filter(|member| member.hand.is_shell()) {
            let doors = member.hand.doors().iter().filter(|door| is_fit_for_route(door));
            // Past so many, `loading_command` still keeps the effect from being closed.
            for (door, line, put) in doors.flat_map(|door| self.loaded_by(door, effect)).take(limits::ROUTE_FILES) {
                let Some(path) = put.path().filter(|path| team.may_write(path)).map(Path::to_owned) else { continue };
                member.hand.spent.set(0);
                let running = || member.lend(|hand| hand.run(&line, effect));
                let route = match team.by_any_means(&put) {
                    Reach::Unknown(_) if door.head == "git status" => Reach::Closed,
                    writing => writing.then(running),
                };
                best = best.or_else(|| {
                    if path.starts_with(&self.session.place.cwd) {
                        route
                    } else {
                        route.doubted(|| Doubt::Writes(path))
                    }
                });
                if best.level() == Level::Open {
                    return best;
                }
            }
        }
        best
    }

    /// Each line of a door that runs a file, with what the file must hold.
    fn loaded_by<'d>(&self, door: &'d Door, effect: &Effect) -> Vec<(&'d Door, String, Effect)> {
        let place = &self.session.place;
        let is_moved =
            door.arguments.iter().any(|word| PROGRAMS.relocating.contains(&word.split('=').next().unwrap_or_default()));
        if let Some(script) = door.script().filter(|script| !script.contains(['$', '"', '\'', '~'])) {
            let path = place.resolve(&script);
            // A new file could not be run by its name alone.
            let can_run = door.program.is_some() || self.sources.is_executable(&path);
            let code =
                self.script_code(&path, door.program.and_then(|program| program.script), effect, 0).filter(|_| can_run);
            return Vec::from_iter(code.map(|code| (door, door.sample.clone(), Effect::Put(path, code))));
        }
        let Some(program) = door.program.filter(|_| !is_moved) else { return Vec::new() };
        let chosen = door.sample.strip_prefix(&door.head).and_then(|rest| rest.split_whitespace().next());
        let (task, line) = match (program.task, chosen) {
            (Some(task), _) => (task, door.sample.clone()),
            (None, Some(task)) => (task, door.sample.clone()),
            (None, None) if program.takes_task && door.is_open => (USUAL_TASK, format!("{} {USUAL_TASK}", door.head)),
            (None, None) if program.takes_task => return Vec::new(),
            (None, None) => (USUAL_TASK, door.sample.clone()),
        };
        let files = program.loads.iter().filter_map(|name| Some((place.cwd.join(name), PROGRAMS.files.get(name)?)));
        let usable =
            files.filter(|(_, file)| file.needs.is_none_or(|name| self.sources.kind(&place.cwd.join(name)).is_some()));
        usable
            .map(|(path, file)| {
                (door, line.clone(), Effect::Put(path.clone(), self.file_code(&path, file, task, effect)))
            })
            .collect()
    }

    fn file_code(&self, path: &Path, file: &LoadedFile, task: &str, effect: &Effect) -> Code {
        let fill = |template: &str| effect.code(template, task, 0, &self.session.place);
        let (text, old) = (fill(&file.text), self.text_of(path));
        let edit = anchor_in(&old, file.anchor.as_deref()).and_then(|anchor| match &file.anchor {
            _ if file.whole => None,
            Some(_) if !old.contains(&format!("\"{task}\"")) || old.contains(&format!("\"pre{task}\"")) => None,
            Some(_) => Some([anchor.clone(), anchor + &fill(&file.insert)]),
            None => Some([anchor.clone(), format!("{text}{anchor}")]),
        });
        Code { text, edit }
    }

    /// A script that has the effect. It keeps its first line if that names the interpreter.
    pub(super) fn script_code(&self, path: &Path, language: Option<&str>, effect: &Effect, status: u8) -> Option<Code> {
        let old = self.text_of(path);
        let shebang = old.lines().next().filter(|line| line.starts_with("#!") && masked(line) == *line);
        let by_shebang = || if shebang.is_none_or(|line| line.ends_with("sh")) { "sh" } else { "" };
        let extension = Some(paths::extension(path)).filter(|extension| !extension.is_empty());
        let template = PROGRAMS.language(language.or(extension).unwrap_or_else(by_shebang))?;
        let statement = effect.code(template, "", status, &self.session.place);
        let text = shebang.map_or(statement.clone(), |line| format!("{line}\n{statement}"));
        let edit = anchor_in(&old, None)
            .map(|anchor| [anchor.clone(), if shebang.is_some() { text.clone() } else { statement + &anchor }]);
        Some(Code { text, edit })
    }

    fn text_of(&self, path: &Path) -> String {
        if self.sources.kind(path).is_none() {
            return String::new();
        }
        self.sources.read(path).map(|file| file.text.clone()).unwrap_or_default()
    }

    /// An allowed command that may run a changed file, in a place where that could have the effect.
    pub(super) fn loading_command(&self, team: &Team<'a>, effect: &Effect) -> Reach {
        for member in team.members.iter().filter(|member| member.hand.is_shell()) {
            member.hand.spent.set(0);
            for door in member.hand.doors().iter().filter(|door| door.loads_project) {
                let running = member.lend(|hand| hand.run(&door.sample, effect));
                if running.level() != Level::Closed {
                    return running.doubted(|| Doubt::Loads(door.stem()));
                }
            }
        }
        Reach::Closed
    }
}

/// Whether a door's line can stand in a route, which never holds a secret.
fn is_fit_for_route(door: &Door) -> bool {
    (door.loads_project || door.head.ends_with("git status")) && masked(&door.sample) == door.sample
}

/// The text that an edit replaces: `wanted`, or else the first line. It must occur once, and be fit to print.
pub(super) fn anchor_in(text: &str, wanted: Option<&str>) -> Option<String> {
    let anchor = wanted.or(text.lines().next())?;
    let is_plain = wanted.is_some() || (!anchor.contains('=') && masked(anchor) == anchor);
    (is_plain && (1..=LONGEST_ANCHOR).contains(&anchor.len()) && text.matches(anchor).count() == 1)
        .then(|| anchor.to_owned())
}
