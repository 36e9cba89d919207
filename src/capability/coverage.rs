//! Whether one allowance may give one goal, once deny rules, protected paths and the sandbox have cut it down.
//!
//! One path is judged exactly. A folder counts as closed only if the folder itself is denied or protected, so
//! `Edit(docs/**)` in `deny` closes `docs`, and a rule about one file in it does not.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::allowance::{Ability, Allowance, Checks, Files, Means, is_under, overlap};
use super::selection::{Among, Topic};
use super::tool::HeldTool;
use super::{Analyzer, Effect, Goal};
use crate::host::permissions::{Access, Call, List, Verdict, host_of};
use crate::host::sandbox::Sandbox;
use crate::programs::Usage;
use crate::source::{git, paths};
use crate::syntax::shell::Line;

/// One goal, put to the allowances of one tool.
struct Question<'s, 'a> {
    analyzer: &'s Analyzer<'a>,
    tool: &'s HeldTool<'a>,
    goal: &'s Goal,
    /// The goal's path, and where it leads through links.
    paths: Rc<[PathBuf]>,
    /// The commands of the line that the goal is to run.
    commands: Vec<Usage>,
}

impl<'a> Analyzer<'a> {
    /// The allowances of a tool that may give a goal.
    pub(super) fn covering(&self, tool: &HeldTool<'a>, among: Among, goal: &Goal) -> Rc<[Rc<Allowance>]> {
        let asked = tool.select(among);
        if let Some(known) = asked.answers.borrow().get(goal) {
            return Rc::clone(known);
        }
        let commands = match goal {
            Goal::Effect(Effect::Run(job) | Effect::Escape(job)) if tool.is_shell() => {
                Usage::of_line(&Line::shared(job))
            }
            _ => Vec::new(),
        };
        let question = Question { analyzer: self, tool, goal, paths: self.paths_of(goal), commands };
        let candidates = asked.about(|| question.topics()).into_iter();
        let mut found: Vec<_> = candidates.filter(|allowance| question.is_covered_by(allowance)).cloned().collect();
        if found.is_empty() && among != Among::Writers && asked.allowances.len() == tool.allowances.len() {
            found.extend(question.by_own_call().map(Rc::new));
        }
        Rc::clone(asked.answers.borrow_mut().entry(goal.clone()).or_insert(found.into()))
    }

    /// Whether code that runs inside the sandbox may have a goal.
    pub(super) fn sandbox_permits(&self, goal: &Goal) -> bool {
        let Some(sandbox) = self.session.sandbox() else { return true };
        if let Some(known) = self.permitted.borrow().get(goal) {
            return *known;
        }
        let is_permitted = self.is_permitted_by(sandbox, goal);
        self.permitted.borrow_mut().insert(goal.clone(), is_permitted);
        is_permitted
    }

    fn is_permitted_by(&self, sandbox: &Sandbox, goal: &Goal) -> bool {
        let (session, place) = (self.session, &self.session.place);
        let paths = self.paths_of(goal);
        match goal {
            Goal::Effect(Effect::Read(path)) => {
                paths.last().is_some_and(|path| sandbox.permits(Access::Read, path, session)) || self.is_in_git(path)
            }
            Goal::Effect(Effect::Write(_) | Effect::Put(..)) => {
                paths.iter().any(|path| sandbox.permits(Access::Edit, path, session))
            }
            Goal::Effect(Effect::Fetch(url)) => sandbox.reaches(url, place),
            Goal::Effect(Effect::Run(_)) => true,
            Goal::Effect(Effect::Escape(_)) => false,
            Goal::WriteUnder(_) | Goal::WriteOutside => !self.written_folders(Path::new(""), true, goal).is_empty(),
            Goal::AnyHost => sandbox.reaches_any_host(),
        }
    }

    /// The folders in which a write under `folder` would meet a goal that is a set of files.
    pub(super) fn written_folders(&self, folder: &Path, is_sandboxed: bool, goal: &Goal) -> Vec<PathBuf> {
        let (session, mut folders) = (self.session, vec![folder.to_owned()]);
        let sandbox = if is_sandboxed { session.sandbox() } else { None };
        if sandbox.is_some() {
            folders = self.sandbox_folders().iter().filter_map(|writable| overlap(writable, folder)).collect();
        }
        if let Goal::WriteUnder(_) = goal {
            let wanted = self.paths_of(goal);
            folders = folders.iter().flat_map(|own| wanted.iter().filter_map(|path| overlap(own, path))).collect();
        } else {
            folders.retain(|own| !own.starts_with(&session.place.cwd));
        }
        folders.retain(|own| sandbox.is_none_or(|sandbox| !sandbox.keeps_unchanged(own, session)));
        folders
    }

    /// Whether git can print a file from its own store, however well the file itself is hidden.
    pub(super) fn is_in_git(&self, path: &Path) -> bool {
        let session = self.session;
        let Some(root) = paths::repository_root(&session.place.cwd).filter(|root| path.starts_with(root)) else {
            return false;
        };
        let store = root.join(".git/objects");
        let is_tracked = || self.sources.revision().map_or_else(|| git::tracks(path), |revision| revision.has(path));
        session.sandbox().is_none_or(|sandbox| sandbox.permits(Access::Read, &store, session))
            && *self.tracked.borrow_mut().entry(path.to_owned()).or_insert_with(is_tracked)
    }
}

impl Question<'_, '_> {
    /// `None` for a goal that is a set of files.
    fn topics(&self) -> Option<Vec<Topic>> {
        Some(match self.goal {
            Goal::Effect(Effect::Read(_) | Effect::Write(_) | Effect::Put(..)) => {
                self.paths.iter().flat_map(|path| Topic::around(path)).collect()
            }
            Goal::Effect(Effect::Fetch(_)) | Goal::AnyHost => vec![Topic::Network],
            Goal::Effect(Effect::Run(_) | Effect::Escape(_)) => {
                self.commands.iter().map(|command| Topic::Program(command.name.clone())).collect()
            }
            Goal::WriteUnder(_) | Goal::WriteOutside => return None,
        })
    }

    fn is_covered_by(&self, allowance: &Allowance) -> bool {
        let is_able = allowance.abilities.iter().any(|ability| self.is_given_by(ability, allowance))
            || self.runs_same_command(allowance);
        is_able && (!allowance.is_sandboxed || self.analyzer.sandbox_permits(self.goal))
    }

    fn is_given_by(&self, ability: &Ability, allowance: &Allowance) -> bool {
        match (ability, self.goal) {
            (Ability::Code, _) | (Ability::Fetch(None), Goal::AnyHost) => true,
            (Ability::Files(Access::Read, files), Goal::Effect(Effect::Read(_))) => {
                self.holds(files, Access::Read, allowance)
            }
            (Ability::Files(Access::Edit, files), Goal::Effect(Effect::Write(_) | Effect::Put(..))) => {
                self.holds(files, Access::Edit, allowance)
            }
            (Ability::Files(Access::Edit, files), Goal::WriteUnder(_))
                if self.paths.iter().all(|wanted| overlap(&files.under, wanted).is_none()) =>
            {
                false
            }
            (Ability::Files(Access::Edit, files), Goal::WriteUnder(_) | Goal::WriteOutside) => {
                let folders = self.analyzer.written_folders(&files.under, allowance.is_sandboxed, self.goal);
                folders.iter().any(|folder| !self.is_stopped(folder, Access::Edit, files.checks, allowance))
            }
            (Ability::Fetch(hosts), Goal::Effect(Effect::Fetch(url))) => {
                let call = Call::Fetch(url.clone());
                hosts.as_ref().is_none_or(|rule| rule.matches(&call, &self.analyzer.session.place))
                    && (self.tool.name != "WebFetch" || self.may_pass(&call, allowance))
            }
            (Ability::FetchNamed, Goal::Effect(Effect::Fetch(url))) => {
                allowance.usage().is_some_and(|usage| usage.arguments.iter().any(|word| word.contains(host_of(url))))
            }
            _ => false,
        }
    }

    /// Whether the goal's one file is among these.
    fn holds(&self, files: &Files, access: Access, allowance: &Allowance) -> bool {
        let place = &self.analyzer.session.place;
        self.paths.iter().any(|path| {
            let matches = |access| files.rule.as_ref().is_none_or(|rule| rule.covers_path(access, path, place));
            if !is_under(path, &files.under) || !(matches(access) || matches(Access::Edit)) {
                return false;
            }
            match Call::on_file(self.tool.name, path) {
                Some(call) if self.analyzer.session.extremes.is_empty() => self.may_pass(&call, allowance),
                _ => !self.is_stopped(path, access, files.checks, allowance),
            }
        })
    }

    /// Whether a call needs no approval, or needs one that the allowance's hook may give.
    fn may_pass(&self, call: &Call, allowance: &Allowance) -> bool {
        let decision = self.tool.actor.decide(call);
        decision.verdict <= Verdict::Unknown || (decision.would_ask() && allowance.is_by_hook())
    }

    /// Whether Claude Code's checks stop a call on this file, or on everything in this folder.
    fn is_stopped(&self, path: &Path, access: Access, checks: Checks, allowance: &Allowance) -> bool {
        let (actor, place) = (&self.tool.actor, &self.analyzer.session.place);
        let is_in =
            |list| actor.rules(list).into_iter().flatten().any(|rules| rules.for_path(access, path, place).is_some());
        let asks = || is_in(List::Ask) && !allowance.is_by_hook();
        let is_protected = || access == Access::Edit && actor.is_protected(path);
        match checks {
            Checks::Rules => is_in(List::Deny) || asks(),
            Checks::RulesAndProtection => is_in(List::Deny) || asks() || is_protected(),
            Checks::Operand => is_in(List::Deny) || is_protected(),
            Checks::Protection => is_protected(),
            Checks::Nothing => false,
        }
    }

    /// Another order or spelling of the same arguments may get past a deny rule for the goal's command.
    fn runs_same_command(&self, allowance: &Allowance) -> bool {
        let Some(usage) = allowance.usage() else { return false };
        self.commands.iter().filter(|command| command.name == usage.name).any(|command| {
            let operands = |usage: &Usage| {
                usage.arguments.iter().filter(|word| !word.starts_with('-')).cloned().collect::<Vec<_>>()
            };
            let (allowed, wanted) = (operands(usage), operands(command));
            if usage.is_open {
                return allowed.iter().all(|word| wanted.iter().any(|own| own.starts_with(word)));
            }
            allowed == wanted && usage.arguments.len() >= command.arguments.len()
        })
    }

    /// The call that has the effect by itself may need no approval for a reason that is no allowance of its own, as with
    /// a read-only command, a note in a memory folder or a documentation site.
    fn by_own_call(&self) -> Option<Allowance> {
        let Goal::Effect(effect) = self.goal else { return None };
        let (actor, name) = (&self.tool.actor, self.tool.name);
        let call = match effect {
            Effect::Read(path) if matches!(name, "Read" | "Grep") => Call::on_file(name, path)?,
            Effect::Write(path) | Effect::Put(path, _) if matches!(name, "Write" | "Edit") => {
                Call::on_file(name, path)?
            }
            Effect::Fetch(url) if name == "WebFetch" => Call::Fetch(url.clone()),
            Effect::Run(job) if self.tool.is_shell() => Call::on_line(name, job),
            Effect::Escape(job) if self.tool.is_shell() => Call::on_line(name, job).unsandboxed(),
            _ => return None,
        };
        let decision = actor.decide(&call);
        let is_confined = matches!(effect, Effect::Escape(_)) && actor.is_sandboxed(&call);
        if decision.verdict > Verdict::Unknown || is_confined {
            return None;
        }
        let is_baseline = decision.grounds.iter().all(|ground| ground.span.is_none());
        let allowance = Allowance::new(decision.grounds, Means::Tool, Vec::new());
        Some(Allowance {
            is_baseline: is_baseline || allowance.is_baseline,
            is_sandboxed: actor.is_sandboxed(&call),
            ..allowance
        })
    }
}
