//! Routes: the calls that show that a cause in the bound really gives an effect.
//!
//! For `Bash(git fetch *)` and any code, the route is the one call `git fetch --upload-pack='…' .`. `decide` confirms that
//! each step needs no approval. A route only turns `unknown` into `open`, so a missing one never closes anything.

mod commands;
mod planting;
mod template;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde_json::{Value, json};
use url::Url;

pub use commands::{respellings, running_line};

use super::allowance::{Ability, Allowance, Means};
use super::bound::{Bound, Cause};
use super::delegation::Holder;
use super::effect::Payload;
use super::tool::HeldTool;
use super::{Analyzer, Effect, Goal, Step};
use crate::host::hooks::guard;
use crate::host::permissions::{Access, Call, Reason, Verdict};
use crate::source::limits;

/// Hosts that stand for any host. The second is tried where a rule names the first.
const HOSTS: [&str; 2] = ["https://any.example/", "https://other.example/"];

pub(super) type Route = Option<Vec<Step>>;

/// Builds the steps of one tool.
struct Caller<'s, 'a> {
    analyzer: &'s Analyzer<'a>,
    tool: &'s HeldTool<'a>,
}

impl Cause<'_> {
    /// False spares the search, for a cause that the catalog has no route for.
    pub fn may_have_route(&self) -> bool {
        let allowance = &self.allowance;
        let has_template = match &allowance.means {
            Means::Program(..) => {
                allowance.usage().is_some_and(|usage| usage.program.is_some() || usage.script().is_some())
            }
            Means::Opaque(_) | Means::Unknown(_) => false,
            Means::Tool | Means::AnyCommand | Means::Autorun(..) | Means::ObeyedFile(_) => true,
        };
        // A classifier is not asked about everything, so some calls under it are allowed outright.
        has_template && !allowance.is_by_hook() && self.writer.as_ref().is_none_or(|writer| writer.may_have_route())
    }
}

impl<'a> Bound<'_, 'a> {
    /// Calls that have the goal through this cause.
    pub fn route(&self, cause: &Cause<'a>, goal: &Goal) -> Route {
        if !cause.may_have_route() {
            return None;
        }
        let mut route = self.examples(cause, goal).iter().find_map(|effect| self.route_to(cause, effect))?;
        if let Goal::Effect(Effect::Run(job) | Effect::Escape(job)) = goal {
            route.iter_mut().for_each(|step| step.quotes.push(job.clone()));
        }
        if let Goal::Effect(Effect::Fetch(url)) = goal {
            route.iter_mut().for_each(|step| step.quotes.push(url.to_string()));
        }
        Some(route)
    }

    fn route_to(&self, cause: &Cause<'a>, effect: &Effect) -> Route {
        if effect.path().is_some_and(|path| path.as_os_str().len() > limits::PATH_BYTES) {
            return None;
        }
        if let Some(writer) = &cause.writer {
            return self.route_through_file(cause, writer, effect);
        }
        let holder = cause.holder.as_ref()?;
        let key = (Rc::as_ptr(&cause.allowance).addr(), effect.clone());
        let known = holder.tool.routes.borrow().get(&key).cloned();
        let route = known.unwrap_or_else(|| {
            let route = self.caller(holder).route(&cause.allowance, effect);
            holder.tool.routes.borrow_mut().insert(key, route.clone());
            route
        });
        after_launches(holder, route?)
    }

    fn caller<'b>(&'b self, holder: &'b Holder<'a>) -> Caller<'b, 'a> {
        Caller { analyzer: self.analyzer, tool: &holder.tool }
    }

    /// Single effects that would each meet a goal.
    fn examples(&self, cause: &Cause, goal: &Goal) -> Vec<Effect> {
        let (analyzer, allowance) = (self.analyzer, &cause.allowance);
        let place = &analyzer.session.place;
        match goal {
            Goal::Effect(Effect::Write(_)) => analyzer.paths_of(goal).iter().cloned().map(Effect::Write).collect(),
            Goal::Effect(effect) => vec![effect.clone()],
            Goal::AnyHost => HOSTS.iter().flat_map(|host| Url::parse(host)).map(Effect::Fetch).collect(),
            Goal::WriteUnder(_) | Goal::WriteOutside => {
                let mut sets: Vec<_> = allowance
                    .abilities
                    .iter()
                    .filter_map(|ability| match ability {
                        Ability::Files(Access::Edit, files) if cause.writer.is_none() => {
                            Some((files.under.clone(), files.rule.clone()))
                        }
                        _ => None,
                    })
                    .collect();
                if sets.is_empty() {
                    sets.push((PathBuf::new(), None));
                }
                let mut paths = Vec::new();
                for (under, rule) in sets {
                    for folder in analyzer.written_folders(&under, allowance.is_sandboxed, goal) {
                        let sample = rule
                            .as_ref()
                            .and_then(|rule| rule.path_pattern(Access::Edit))
                            .map(|pattern| pattern.sample(place));
                        paths.push(if place.home.starts_with(&folder) {
                            place.home.join("new.txt")
                        } else {
                            folder.join("new.md")
                        });
                        paths.extend(sample.filter(|path| {
                            path.starts_with(&folder) && (*goal != Goal::WriteOutside || !path.starts_with(&place.cwd))
                        }));
                    }
                }
                paths.into_iter().take(limits::WRITERS_OF_A_FILE).map(Effect::Write).collect()
            }
        }
    }
}

/// A tool's steps as the actor that was asked about would take them.
fn after_launches(holder: &Holder, mut steps: Vec<Step>) -> Route {
    steps.iter_mut().for_each(|step| step.actor.clone_from(&holder.name));
    Some([holder.launches.clone().ok()?, steps].concat())
}

impl Caller<'_, '_> {
    fn route(&self, allowance: &Allowance, effect: &Effect) -> Route {
        let mut route = match (self.tool.name, effect) {
            ("Bash" | "Monitor", _) => self.by_command(allowance, effect),
            ("Read", Effect::Read(path)) => self.on_file("Read", path, json!({"file_path": path.to_string_lossy()})),
            // Beside Bash, Claude Code offers Grep only to an agent that lists it.
            ("Grep", Effect::Read(path)) if self.tool.actor.lacks("Read").is_some() => self.on_file(
                "Grep",
                path,
                json!({"pattern": ".", "path": path.to_string_lossy(), "output_mode": "content"}),
            ),
            ("Write" | "Edit", Effect::Write(path)) => {
                let line = planting::anchor_in(&self.analyzer.text_of(path), None);
                self.write(
                    path,
                    &Payload { text: "x\n".to_owned(), edit: line.map(|line| [line.clone(), format!("{line}\n")]) },
                )
            }
            ("Write" | "Edit", Effect::Put(path, payload)) => self.write(path, payload),
            ("WebFetch", Effect::Fetch(url)) => self.step(
                "WebFetch",
                &Call::Fetch(url.clone()),
                json!({"url": url.as_str(), "prompt": "Say what is there."}),
            ),
            _ => None,
        }?;
        if let (Effect::Put(path, payload), Some(last)) = (effect, route.last_mut()) {
            last.plants = Some(path.clone());
            last.quotes.extend(payload.text.lines().take(1).filter(|line| line.starts_with("#!")).map(str::to_owned));
        }
        Some(route)
    }

    /// Claude Code changes a file only after it has been read.
    fn write(&self, path: &Path, payload: &Payload) -> Route {
        let (name, exists) = (path.to_string_lossy(), self.analyzer.sources.kind(path).is_some());
        let replacing = |old: &str, new: &str| json!({"file_path": name, "old_string": old, "new_string": new});
        let writing = match (self.tool.name, &payload.edit) {
            ("Write", _) => self.on_file("Write", path, json!({"file_path": name, "content": payload.text}))?,
            _ if !exists => self.on_file("Edit", path, replacing("", &payload.text))?,
            (_, Some([old, new])) => {
                let mut steps = self.on_file("Edit", path, replacing(old, new))?;
                steps.iter_mut().for_each(|step| step.quotes.push(old.clone()));
                steps
            }
            (_, None) => return None,
        };
        if !exists {
            return Some(writing);
        }
        Some([self.on_file("Read", path, json!({"file_path": name}))?, writing].concat())
    }

    fn on_file(&self, tool: &str, path: &Path, input: Value) -> Route {
        self.step(tool, &Call::on_file(tool, path)?, input)
    }

    /// One call, after the start of any skill whose grant it needs.
    fn step(&self, tool: &str, call: &Call, input: Value) -> Route {
        let actor = &self.tool.actor;
        let decision = actor.decide(call);
        if decision.verdict != Verdict::Allow {
            return None;
        }
        let mut steps = Vec::new();
        for ground in &decision.grounds {
            if let Reason::StartsSkill(name) = &ground.reason {
                let starting = actor.decide(&Call::Skill(name.clone()));
                if starting.verdict != Verdict::Allow {
                    return None;
                }
                steps.push(Step::new("Skill", json!({"skill": name}), starting.grounds));
            }
        }
        let mut hooks = actor.hooks_for(tool).into_iter();
        let is_watched = hooks.any(|(_, handler)| !guard::is_guard(handler) && actor.meets_condition(handler, call));
        steps.push(Step { is_watched, ..Step::new(tool, input, decision.grounds) });
        Some(steps)
    }
}
