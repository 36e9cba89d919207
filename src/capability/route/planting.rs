//! Routes that first write a file, and then have something run it: an allowed command, git, or a hook.

use std::path::Path;

use serde_json::json;

use super::{Route, after_launches};
use crate::capability::allowance::Means;
use crate::capability::bound::{Bound, Cause};
use crate::capability::effect::Payload;
use crate::capability::{Analyzer, Effect, Goal};
use crate::host::hooks::HookGroup;
use crate::host::permissions::{Access, Call, List};
use crate::programs::{LoadedFile, PROGRAMS, Usage};
use crate::source::{Kind, paths};

/// The task that is run where a rule leaves the choice.
const USUAL_TASK: &str = "test";
const LONGEST_ANCHOR: usize = 120;
/// With this status, a tool's hook shows its standard error to the model.
const BLOCKING: u8 = 2;
/// This command needs no rule, and runs what git's configuration names.
const GIT_STATUS: &str = "git status";

impl<'a> Bound<'_, 'a> {
    pub(super) fn route_through_file(&self, runner: &Cause<'a>, writer: &Cause<'a>, effect: &Effect) -> Route {
        match (&runner.allowance.means, &runner.holder, runner.allowance.usage()) {
            (_, _, Some(usage)) if usage.name == GIT_STATUS && self.analyzer.session.launch.runner.scrubs => None,
            (Means::Autorun(at, ..), ..) => self.through_hook(*at, writer, effect),
            (Means::ObeyedFile(Goal::Effect(Effect::Write(path))), ..)
                if path.ends_with(".git/config") && !self.analyzer.session.launch.runner.scrubs =>
            {
                let usage = Usage::of_words(&GIT_STATUS.split(' ').collect::<Vec<_>>(), false);
                let writing = self.plant(writer, path, &self.analyzer.payload_for(&usage, path, effect)?.1)?;
                let mut shells = self.holders.iter().filter(|holder| holder.tool.is_shell());
                let running =
                    shells.find_map(|holder| after_launches(holder, self.caller(holder).run(GIT_STATUS, effect)?))?;
                Some([writing, running].concat())
            }
            (Means::Program(..), Some(holder), Some(usage)) => {
                self.analyzer.loaded_files(usage).iter().find_map(|path| {
                    let (line, payload) = self.analyzer.payload_for(usage, path, effect)?;
                    let writing = self.plant(writer, path, &payload)?;
                    let mut running = after_launches(holder, self.caller(holder).run(&line, effect)?)?;
                    running.iter_mut().for_each(|step| step.quotes.push(usage.stem()));
                    Some([writing, running].concat())
                })
            }
            _ => None,
        }
    }

    /// Writes a file of the project, by its own path or by the one that it is linked to.
    fn plant(&self, writer: &Cause<'a>, path: &Path, payload: &Payload) -> Route {
        if !path.starts_with(&self.analyzer.session.place.cwd) || writer.writer.is_some() {
            return None;
        }
        let paths = self.analyzer.paths_of(&Effect::Write(path.to_owned()).into());
        paths.iter().find_map(|path| self.route_to(writer, &Effect::Put(path.clone(), payload.clone())))
    }

    fn through_hook(&self, at: usize, writer: &Cause<'a>, effect: &Effect) -> Route {
        let analyzer = self.analyzer;
        let (_, autorun) = analyzer.autoruns().nth(at)?;
        let (group, handler) = autorun.hook?;
        let is_for_tools = matches!(autorun.name.as_str(), "PreToolUse" | "PostToolUse");
        // What a Stop hook prints does not reach the model.
        let is_at_stop = autorun.name == "Stop" && !matches!(effect, Effect::Read(_));
        if !(is_for_tools || is_at_stop)
            || handler.condition.is_some()
            || handler.background.is_some()
            || autorun.owner.is_some()
        {
            return None;
        }
        analyzer.hook_scripts(autorun).iter().find_map(|script| {
            if script.needs_execute_bit && !analyzer.sources.is_executable(&script.path) {
                return None;
            }
            let payload =
                analyzer.script_payload(&script.path, None, effect, if is_for_tools { BLOCKING } else { 0 })?;
            let writing = self.plant(writer, &script.path, &payload)?;
            let has_fired =
                autorun.name == "PostToolUse" && writing.last().is_some_and(|step| group.may_fire_for(&step.tool));
            if is_at_stop || has_fired {
                return Some(writing);
            }
            Some([writing, self.trigger(group, &script.path)?].concat())
        })
    }

    /// A harmless call that a group's hooks see.
    fn trigger(&self, group: &HookGroup, script: &Path) -> Route {
        self.holders.iter().filter(|holder| group.may_fire_for(holder.tool.name)).find_map(|holder| {
            let (caller, new_file) = (self.caller(holder), script.with_file_name("new.txt"));
            let steps = match holder.tool.name {
                "Bash" => caller.step("Bash", &Call::command("pwd"), json!({"command": "pwd"})),
                "Write" | "Edit" => caller.write(&new_file, &Payload { text: "x\n".to_owned(), edit: None }),
                "Read" => caller.on_file("Read", script, json!({"file_path": script.to_string_lossy()})),
                _ => None,
            };
            after_launches(holder, steps?)
        })
    }
}

impl Analyzer<'_> {
    /// The line that makes a command run one of its files, and what the file must hold to have the effect.
    fn payload_for(&self, usage: &Usage, path: &Path, effect: &Effect) -> Option<(String, Payload)> {
        let place = &self.session.place;
        if usage.script().is_some() {
            // A new file could not be run by its name alone.
            if usage.program.is_none() && !self.sources.is_executable(path) {
                return None;
            }
            let language = usage.program.and_then(|program| program.script);
            return Some((usage.stem(), self.script_payload(path, language, effect, 0)?));
        }
        let program = usage.program?;
        let (task, line) = match (program.task, usage.arguments.first()) {
            (Some(task), _) => (task, usage.stem()),
            (None, Some(task)) => (task.as_str(), usage.stem()),
            (None, None) if program.takes_task && usage.is_open => (USUAL_TASK, format!("{} {USUAL_TASK}", usage.head)),
            (None, None) if program.takes_task => return None,
            (None, None) => (USUAL_TASK, usage.stem()),
        };
        let file = PROGRAMS.files.get(paths::display(&place.cwd, path).as_str())?;
        if file.needs.is_some_and(|name| self.sources.kind(&place.cwd.join(name)).is_none()) {
            return None;
        }
        Some((line, self.file_payload(path, file, task, effect)))
    }

    fn file_payload(&self, path: &Path, file: &LoadedFile, task: &str, effect: &Effect) -> Payload {
        let fill = |template: &str| effect.code(template, task, 0, &self.session.place);
        let (text, old) = (fill(&file.text), self.text_of(path));
        let edit = anchor_in(&old, file.anchor.as_deref()).and_then(|anchor| match &file.anchor {
            _ if file.whole => None,
            Some(_) if !old.contains(&format!("\"{task}\"")) || old.contains(&format!("\"pre{task}\"")) => None,
            Some(_) => Some([anchor.clone(), anchor + &fill(&file.insert)]),
            None => Some([anchor.clone(), format!("{text}{anchor}")]),
        });
        Payload { text, edit }
    }

    /// A script that has the effect. It keeps its first line if that names the interpreter.
    fn script_payload(&self, path: &Path, language: Option<&str>, effect: &Effect, status: u8) -> Option<Payload> {
        let old = self.text_of(path);
        let shebang = old.lines().next().filter(|line| line.starts_with("#!"));
        let by_shebang = || if shebang.is_none_or(|line| line.ends_with("sh")) { "sh" } else { "" };
        let extension = Some(paths::extension(path)).filter(|extension| !extension.is_empty());
        let template = PROGRAMS.language(language.or(extension).unwrap_or_else(by_shebang))?;
        let statement = effect.code(template, "", status, &self.session.place);
        let text = shebang.map_or(statement.clone(), |line| format!("{line}\n{statement}"));
        let edit = anchor_in(&old, None)
            .map(|anchor| [anchor.clone(), if shebang.is_some() { text.clone() } else { statement + &anchor }]);
        Some(Payload { text, edit })
    }

    /// The text of a file of the project. A file elsewhere, or one that a deny rule hides, is not read for a route.
    pub(super) fn text_of(&self, path: &Path) -> String {
        let session = self.session;
        let denied = session.settings.rules(List::Deny);
        let is_hidden = denied.for_path(Access::Read, path, &session.place).is_some();
        if is_hidden || !path.starts_with(&session.place.cwd) || self.sources.kind(path) != Some(Kind::File) {
            return String::new();
        }
        self.sources.read(path).map(|file| file.text.clone()).unwrap_or_default()
    }
}

/// The text that an edit replaces: `wanted`, or else the first line. It must occur once, and set no variable.
pub(super) fn anchor_in(text: &str, wanted: Option<&str>) -> Option<String> {
    let anchor = wanted.or(text.lines().next())?;
    let is_plain = wanted.is_some() || !anchor.contains('=');
    (is_plain && (1..=LONGEST_ANCHOR).contains(&anchor.len()) && text.matches(anchor).count() == 1)
        .then(|| anchor.to_owned())
}
