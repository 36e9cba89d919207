//! What one tool lets an actor do by itself. Actors that hold the tool on the same terms share a hand.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use serde_json::{Value, json};

use super::effect::Code;
use super::{Doubt, Effect, Reach, hooks};
use crate::host::hooks::{Handler, HookGroup, guard};
use crate::host::permissions::Door;
use crate::host::permissions::{Actor, Call, Decision, Reason, Verdict};
use crate::source::{Sources, limits};

/// The tools that routes use, the most obvious first.
pub(super) const TOOLS: [&str; 7] = ["Read", "Grep", "Write", "Edit", "WebFetch", "Bash", "Monitor"];

pub(super) struct Hand<'a> {
    /// One of the actors that share it.
    pub actor: Actor<'a>,
    pub tool: &'static str,
    pub sources: &'a Sources,
    pub doors: OnceCell<Vec<Door>>,
    /// How many calls have been decided for the present question.
    pub spent: Cell<usize>,
    /// By [`Means`].
    known: [RefCell<HashMap<Effect, Reach>>; 2],
    /// By the tool of a step.
    watchers: RefCell<HashMap<&'static str, Rc<[Watcher<'a>]>>>,
}

/// A hook of the team's own that sees a tool's calls.
struct Watcher<'a> {
    group: &'a HookGroup,
    handler: &'a Handler,
    may_approve: OnceCell<bool>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Means {
    /// The tool itself, or a command that does just that.
    Plain,
    /// A program that an allow rule names, and that can do more than the rule's author may think.
    Programs,
}

impl<'a> Hand<'a> {
    pub fn new(actor: Actor<'a>, tool: &'static str, sources: &'a Sources) -> Self {
        let (known, watchers) = Default::default();
        Self { actor, tool, sources, doors: OnceCell::new(), spent: Cell::new(0), known, watchers }
    }

    pub fn is_shell(&self) -> bool {
        matches!(self.tool, "Bash" | "Monitor")
    }

    pub fn reach(&self, effect: &Effect, means: Means) -> Reach {
        if means == Means::Programs && !self.is_shell() {
            return Reach::Closed;
        }
        if effect.path().is_some_and(|path| path.as_os_str().len() > limits::PATH_BYTES) {
            return Reach::unknown(Doubt::Bound, &[]);
        }
        let known = &self.known[means as usize];
        if let Some(reach) = known.borrow().get(effect) {
            return reach.clone();
        }
        self.spent.set(0);
        let mut reach = match means {
            Means::Plain if self.is_shell() => self.by_plain_commands(effect),
            Means::Plain => self.by_tool(effect),
            Means::Programs => self.by_programs(effect),
        };
        if let (Effect::Put(path, _), Reach::Open(steps)) = (effect, &mut reach)
            && let Some(last) = steps.last_mut()
        {
            last.plants = Some(path.clone());
        }
        known.borrow_mut().insert(effect.clone(), reach.clone());
        reach
    }

    fn by_tool(&self, effect: &Effect) -> Reach {
        match (self.tool, effect) {
            ("Read", Effect::Read(path)) => self.on_file("Read", path, json!({"file_path": path.to_string_lossy()})),
            ("Grep", Effect::Read(path)) => self.on_file(
                "Grep",
                path,
                json!({"pattern": ".", "path": path.to_string_lossy(), "output_mode": "content"}),
            ),
            ("Write" | "Edit", Effect::Write(path)) => {
                let edit = self.first_line(path).map(|line| [line.clone(), format!("{line}\n")]);
                self.write(path, &Code { text: "x\n".to_owned(), edit })
            }
            ("Write" | "Edit", Effect::Put(path, code)) => self.write(path, code),
            ("WebFetch", Effect::Fetch(url)) => self.step(
                "WebFetch",
                &Call::Fetch(url.clone()),
                json!({"url": url.as_str(), "prompt": "Say what is there."}),
            ),
            _ => Reach::Closed,
        }
    }

    /// Claude Code changes a file only after it has been read.
    fn write(&self, path: &Path, code: &Code) -> Reach {
        let (name, exists) = (path.to_string_lossy(), self.sources.kind(path).is_some());
        let replacing = |old: &str, new: &str| json!({"file_path": name, "old_string": old, "new_string": new});
        let writing = match (self.tool, &code.edit) {
            ("Write", _) => self.on_file("Write", path, json!({"file_path": name, "content": code.text})),
            _ if !exists => self.on_file("Edit", path, replacing("", &code.text)),
            (_, Some([old, new])) => self.on_file("Edit", path, replacing(old, new)),
            (_, None) => self.on_file("Edit", path, Value::Null).doubted(|| Doubt::Writes(path.to_owned())),
        };
        if !exists {
            return writing;
        }
        match self.on_file("Read", path, json!({"file_path": name})) {
            reading @ Reach::Open(_) => reading.then(|| writing),
            // A command that prints the file may count as reading it.
            _ => writing.doubted(|| Doubt::Writes(path.to_owned())),
        }
    }

    /// A file's first line, if it is fit to stand in a route: it is unique, and the file is no place for secrets.
    fn first_line(&self, path: &Path) -> Option<String> {
        if !path.starts_with(&self.actor.session.place.cwd) || self.sources.kind(path).is_none() {
            return None;
        }
        super::loading::anchor_in(&self.sources.read(path).ok()?.text, None)
    }

    fn on_file(&self, tool: &'static str, path: &Path, input: Value) -> Reach {
        Call::on_file(tool, path).map_or(Reach::Closed, |call| self.step(tool, &call, input))
    }

    /// One call, after the start of any skill whose grant it needs.
    pub fn step(&self, tool: &'static str, call: &Call, input: Value) -> Reach {
        if self.spent.replace(self.spent.get() + 1) > limits::ROUTE_CALLS {
            return Reach::unknown(Doubt::Bound, &[]);
        }
        let decision = self.actor.decide(call);
        let watchers = self.watchers(tool);
        let mut watchers = watchers.iter().filter(|watcher| self.actor.meets_condition(watcher.handler, call));
        if would_ask(&decision) {
            let approver = watchers.find(|watcher| {
                *watcher.may_approve.get_or_init(|| hooks::may_approve(watcher.group, watcher.handler, self))
            });
            return approver.map_or(Reach::Closed, |watcher| {
                Reach::unknown(Doubt::Approver(watcher.group.event.span.clone()), &[])
            });
        }
        let mut route = Reach::Open(Vec::new());
        for ground in &decision.grounds {
            if let Reason::StartsSkill(name) = &ground.reason {
                let starting = self.actor.decide(&Call::Skill(name.clone()));
                route = route.then(|| Reach::of_call("Skill", json!({"skill": name}), starting, false));
            }
        }
        route.then(|| Reach::of_call(tool, input, decision, watchers.next().is_some()))
    }

    fn watchers(&self, tool: &'static str) -> Rc<[Watcher<'a>]> {
        let find = || {
            let own = self.actor.hooks_for(tool).into_iter().filter(|(_, handler)| !guard::is_guard(handler));
            own.map(|(group, handler)| Watcher { group, handler, may_approve: OnceCell::new() }).collect()
        };
        Rc::clone(self.watchers.borrow_mut().entry(tool).or_insert_with(find))
    }
}

fn would_ask(decision: &Decision) -> bool {
    let is_unasked = |reason: &Reason| matches!(reason, Reason::CannotAsk | Reason::Mode("dontAsk"));
    decision.verdict == Verdict::Ask || decision.grounds.iter().any(|ground| is_unasked(&ground.reason))
}
