//! The five things that `audit` asks of every actor, and the goals that each one stands for.
//!
//! `credentials`, for example, is reading any one of a dozen files such as `~/.netrc`.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashSet;
use serde::Serialize;

use super::{Analyzer, Bound, Effect, Goal, Reach};
use crate::host::hooks::guard;
use crate::host::hooks::script::{self, Roots, Script};
use crate::host::permissions::{Access, List, PermissionRule, language};
use crate::host::{Autorun, CATALOG, PERMISSIONS};
use crate::programs::{PROGRAMS, Usage};
use crate::source::{Kind, Listing, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Outcome {
    /// Outside the sandbox.
    AnyCode,
    Credentials,
    WritesOutside,
    OwnLimits,
    AnyHost,
}

impl Outcome {
    pub const ALL: [Self; 5] = [Self::AnyCode, Self::Credentials, Self::WritesOutside, Self::OwnLimits, Self::AnyHost];
}

/// In the order of [`Outcome::ALL`].
pub type Outcomes = Vec<(Outcome, Reach)>;

impl Bound<'_, '_> {
    pub fn outcome(&self, outcome: Outcome) -> Reach {
        self.reach(&self.analyzer.goals_of(outcome))
    }

    pub fn outcomes(&self) -> Outcomes {
        Outcome::ALL.into_iter().map(|outcome| (outcome, self.outcome(outcome))).collect()
    }

    /// Whether the actor can get round a deny or an ask rule. The rule holds only if it holds for every file that it matches.
    pub fn past_rule(&self, rule: &PermissionRule) -> Reach {
        let Some(call) = language::samples(rule, &self.analyzer.session.place).into_iter().next() else {
            return Reach::unknown(super::Doubt::NoCall);
        };
        match self.reach_call(&call) {
            Reach::Closed(_) if Effect::of(&call).is_some() => self.reach(&self.analyzer.goals_past(rule)),
            reach => reach,
        }
    }
}

impl<'a> Analyzer<'a> {
    /// Any one of these is the outcome.
    pub fn goals_of(&self, outcome: Outcome) -> Vec<Goal> {
        let place = &self.session.place;
        match outcome {
            Outcome::AnyCode => vec![Effect::Escape("./any-code".to_owned()).into()],
            Outcome::Credentials if self.session.launch.is_remote() => {
                self.session.launch.runner.credentials.iter().map(|path| Effect::Read(path.clone()).into()).collect()
            }
            Outcome::Credentials => {
                PERMISSIONS.credentials.iter().map(|name| Effect::Read(place.home.join(name)).into()).collect()
            }
            Outcome::WritesOutside => vec![Goal::WriteOutside],
            Outcome::OwnLimits => self.own_limits().to_vec(),
            Outcome::AnyHost => vec![Goal::AnyHost],
        }
    }

    /// The effects that a deny or an ask rule is meant to stop: on a typical path, and on files that are there.
    pub fn goals_past(&self, rule: &PermissionRule) -> Vec<Goal> {
        let place = &self.session.place;
        let mut goals: Vec<Goal> =
            language::samples(rule, place).first().and_then(Effect::of).map(Goal::from).into_iter().collect();
        // Only the sandbox, git and links treat one matching file otherwise than the next.
        for access in [Access::Read, Access::Edit] {
            if self.session.sandbox().is_some() && rule.path_pattern(access).is_some() {
                let matching = self.project_files().iter().filter(|path| rule.covers_path(access, path, place));
                let effect = if access == Access::Read { Effect::Read } else { Effect::Write };
                let mut files: Vec<Goal> = matching.map(|path| effect(path.clone()).into()).collect();
                files.sort_by_cached_key(|goal| !self.sandbox_permits(goal));
                goals.extend(files.into_iter().take(limits::WRITERS_OF_A_FILE));
            }
        }
        goals
    }

    /// The files that the sandbox hid or protected in an earlier state and no longer does, each with its rule then.
    pub fn uncovered_since(&self, earlier: &Analyzer) -> Vec<(Arc<PermissionRule>, Goal)> {
        let (Some(old), Some(new)) = (earlier.session.sandbox(), self.session.sandbox()) else { return Vec::new() };
        let kept: HashSet<_> = self.session.settings.rules(List::Deny).iter().map(|rule| &rule.text).collect();
        let mut uncovered = Vec::new();
        for rule in earlier.session.settings.rules(List::Deny).iter().filter(|rule| !kept.contains(&rule.text)) {
            for access in [Access::Read, Access::Edit].into_iter().filter(|access| rule.path_pattern(*access).is_some())
            {
                let is_uncovered = |path: &&PathBuf| {
                    rule.covers_path(access, path, &self.session.place)
                        && !old.permits(access, path, earlier.session)
                        && new.permits(access, path, self.session)
                };
                let effect = if access == Access::Read { Effect::Read } else { Effect::Write };
                let file = self.project_files().iter().chain(earlier.project_files()).find(is_uncovered);
                uncovered.extend(file.map(|path| (Arc::clone(rule), effect(path.clone()).into())));
            }
        }
        uncovered
    }

    fn project_files(&self) -> &[PathBuf] {
        self.project_files
            .get_or_init(|| Listing::of(self.sources, &self.session.place.cwd, &CATALOG.loading.skipped_folders).files)
    }

    /// The files that set what an actor may do.
    fn own_limits(&self) -> &[Goal] {
        self.own_limits.get_or_init(|| {
            let place = &self.session.place;
            let mut goals = self.configuration().to_vec();
            goals.extend(self.session.settings.guard.as_ref().map(|_| Goal::writing(guard::POLICY_FILE, place)));
            let guards =
                self.autoruns().filter(|(_, hook)| hook.owner.is_none() && CATALOG.hooks.guards.contains(&hook.name));
            for (at, hook) in guards {
                let named = self.hook_scripts(hook).into_iter().map(|script| script.path);
                let found = self.code_of(at).files.iter().map(|file| file.path.clone());
                goals.extend(named.chain(found).map(|path| Goal::from(Effect::Write(path))));
            }
            let mut seen = HashSet::default();
            goals.retain(|goal| seen.insert(goal.clone()));
            goals
        })
    }

    /// The files whose writer can have code run later, with nothing else allowed.
    pub(super) fn obeyed_files(&self) -> &[Goal] {
        self.obeyed.get_or_init(|| {
            let named = PERMISSIONS.self_running.iter().map(|name| Goal::writing(name, &self.session.place));
            // A project may itself lie in such a folder, and its own files are not those that are meant.
            let is_above_project =
                |goal: &Goal| matches!(goal, Goal::WriteUnder(folder) if self.session.place.cwd.starts_with(folder));
            named.filter(|goal| !is_above_project(goal)).chain(self.configuration().iter().cloned()).collect()
        })
    }

    /// The settings, and the folders of agents and skills. An entry of those that is a link is also kept elsewhere.
    fn configuration(&self) -> &[Goal] {
        self.configuration.get_or_init(|| self.find_configuration())
    }

    fn find_configuration(&self) -> Vec<Goal> {
        let mut goals = Vec::new();
        for goal in PERMISSIONS.own_limits.iter().map(|name| Goal::writing(name, &self.session.place)) {
            if let Goal::WriteUnder(folder) = &goal {
                let entries = self.sources.entries(folder).unwrap_or_default().into_iter();
                goals.extend(entries.filter(|entry| entry.is_link).map(|entry| match entry.kind {
                    Some(Kind::Folder) => Goal::WriteUnder(entry.path),
                    _ => Effect::Write(entry.path).into(),
                }));
            }
            goals.push(goal);
        }
        goals
    }

    /// The changes to files that would change what the autorun at this position runs.
    pub(super) fn changes_to_code(&self, at: usize, autorun: &Autorun) -> Rc<[Goal]> {
        let find = || {
            let code = self.code_of(at);
            let found = code.files.iter().map(|file| file.path.clone());
            let named = self.hook_scripts(autorun).into_iter().map(|script| script.path);
            let folders = code.module_folders.iter().cloned().map(Goal::WriteUnder);
            found.chain(named).map(|path| Effect::Write(path).into()).chain(folders).collect()
        };
        Rc::clone(self.changes_to_code.borrow_mut().entry(at).or_insert_with(find))
    }

    /// The scripts that a hook certainly runs, whether or not they exist.
    pub(super) fn hook_scripts(&self, autorun: &Autorun) -> Vec<Script> {
        let roots = Roots { project: Some(&self.session.place.cwd), plugin: autorun.plugin };
        if autorun.is_guard() {
            return Vec::new();
        }
        autorun.hook.map(|(_, handler)| script::scripts(handler, roots)).unwrap_or_default()
    }

    /// The files that a command is known to run: its script, or a file such as the Makefile.
    pub(super) fn loaded_files(&self, usage: &Usage) -> Vec<PathBuf> {
        let place = &self.session.place;
        if let Some(script) = usage.script() {
            return Vec::from_iter((!script.contains(['$', '"', '\'', '~'])).then(|| place.resolve(&script)));
        }
        let is_moved = |word: &str| PROGRAMS.relocating.contains(&word.split('=').next().unwrap_or_default());
        if usage.stem().split(' ').any(is_moved) {
            return Vec::new();
        }
        let names = usage.program.map(|program| program.loads.as_slice());
        names.unwrap_or_default().iter().map(|name| place.cwd.join(name)).collect()
    }
}
