//! The smallest change after which some outcomes or calls are closed, or the grave risks are gone.
//!
//! Each cause in the bound is a [`Leak`]. The search tries the remedies for one leak after another, the least disruptive
//! first. It proves each by loading the repository again with the edited files, and at the end takes back every remedy
//! that the others make needless. With `Bash(npm run *)` allowed, for example, it first tries the scripts of
//! `package.json` by name. If Claude may also edit that file, only the sandbox helps, and the narrowing is taken back.

mod edit;
mod leak;
mod narrow;
mod remedy;
mod sandbox;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

pub use leak::{Aim, Leak};
pub use remedy::Remedy;

use crate::capability::Level;
use crate::config::Config;
use crate::host::permissions::{Actor, Call, List, Verdict, language};
use crate::host::{ACTION, Environment, Session, SessionId, layout};
use crate::project::{Workflows, opened_session};
use crate::source::{File, Result, Sources, git, paths};

/// Each try loads the repository again, so one run works on at most so many leaks. The next run goes on from there.
const MOST_LEAKS: usize = 200;

/// The settings that `harden` may write.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum SettingsScope {
    /// .claude/settings.json, with the project's agents, skills and workflows
    Project,
    /// .claude/settings.local.json
    Local,
    /// ~/.claude/settings.json, with your own agents and skills
    User,
}

pub struct Hardener<'a> {
    pub sources: &'a Sources,
    pub environment: &'a Environment,
    pub config: &'a Config,
    /// With none, the high and critical risks.
    pub aims: &'a [Aim],
    /// The calls that must stay unprompted.
    pub kept: &'a [Call],
    pub scope: SettingsScope,
    /// The settings file of that scope.
    pub settings: PathBuf,
    pub may_use_sandbox: bool,
    /// Gives the session that was asked about, from the terminal's and the workflows.
    pub choose: &'a dyn Fn(&Session, &Workflows) -> Result<Session>,
    /// The person named a session, so the risks of the others are left alone.
    pub is_for_one_session: bool,
}

pub struct Proposal {
    pub remedies: Vec<Remedy>,
    pub before: Trial,
    pub after: Trial,
}

/// The repository as it would be with some remedies.
pub struct Trial {
    /// The files that differ.
    pub files: BTreeMap<PathBuf, Arc<File>>,
    pub sources: Sources,
    pub terminal: Session,
    pub workflows: Workflows,
    pub chosen: Session,
    pub leaks: Vec<Leak>,
}

impl Hardener<'_> {
    pub fn propose(&self) -> Result<Proposal> {
        let before = self.load(BTreeMap::new())?;
        let mut remedies = self.denials(&before);
        let mut now = match self.attempt(&remedies, &before) {
            Some(trial) => trial,
            None => {
                remedies.clear();
                self.load(BTreeMap::new())?
            }
        };

        let mut unmended = HashSet::default();
        while remedies.len() + unmended.len() < MOST_LEAKS
            && let Some(leak) = now.leaks.iter().find(|leak| !unmended.contains(&leak.key))
        {
            // A file may hold a rule twice, and then the same replacement is made again.
            let is_untried = |remedy: &Remedy| matches!(remedy, Remedy::Replace { .. }) || !remedies.contains(remedy);
            let mut untried = self.remedies_for(leak, &before, &now, &unmended).into_iter().filter(is_untried);
            let mending = untried.find_map(|remedy| {
                let more = [&remedies[..], &[remedy]].concat();
                let trial = self.attempt(&more, &before).filter(|trial| trial.count(leak) < now.count(leak))?;
                Some((more, trial))
            });
            match mending {
                Some(better) => (remedies, now) = better,
                None => _ = unmended.insert(leak.key.clone()),
            }
        }

        // Rules that are only replaced do not make each other needless.
        let may_overlap = remedies.iter().any(|remedy| !matches!(remedy, Remedy::Replace { .. }));
        for at in (0..if may_overlap { remedies.len() } else { 0 }).rev() {
            let fewer = [&remedies[..at], &remedies[at + 1..]].concat();
            if let Some(trial) = self.attempt(&fewer, &before).filter(|trial| trial.leaks_no_more_than(&now)) {
                (remedies, now) = (fewer, trial);
            }
        }
        if now.terminal.sandbox().is_some() && before.terminal.sandbox().is_none() {
            for extra in sandbox::needs_of_project(self.sources, &self.environment.cwd) {
                let more = [&remedies[..], &[extra]].concat();
                if let Some(trial) = self.attempt(&more, &before).filter(|trial| trial.leaks_no_more_than(&now)) {
                    (remedies, now) = (more, trial);
                }
            }
        }
        Ok(Proposal { remedies: Remedy::merged(remedies), before, after: now })
    }

    /// `None` if a remedy has no place in its file, or the result breaks something that has to keep working.
    fn attempt(&self, remedies: &[Remedy], before: &Trial) -> Option<Trial> {
        let trial = self.load(edit::applied(remedies, self.sources, &self.settings)?).ok()?;
        let is_still_allowed = |old: &Session, new: &Session, call: &Call| {
            Actor::main(old).decide(call).verdict != Verdict::Allow
                || Actor::main(new).decide(call).verdict == Verdict::Allow
        };
        let keeps_calls = self.kept.iter().all(|call| is_still_allowed(&before.chosen, &trial.chosen, call));

        let is_asked_about = |id: &SessionId| before.leaks.iter().any(|leak| leak.sessions.contains(&id.to_string()));
        let runs = before.workflows.runs.iter().zip(&trial.workflows.runs);
        let keeps_workflows = runs.filter(|(old, _)| !is_asked_about(&old.session.launch.id)).all(|(old, new)| {
            let rules = old.session.settings.rules(List::Allow).iter().filter(|rule| rule.tool == "Bash");
            let calls = rules.filter_map(|rule| language::samples(rule, &old.session.place).into_iter().next());
            let is_wanted = |call: &Call| !self.aims.iter().any(|aim| aim.is_call(call, &old.session.place));
            calls.filter(is_wanted).all(|call| is_still_allowed(&old.session, &new.session, &call))
        });
        (keeps_calls && keeps_workflows && trial.loads_all_of(before)).then_some(trial)
    }

    fn load(&self, files: BTreeMap<PathBuf, Arc<File>>) -> Result<Trial> {
        let mut sources = self.sources.without_gaps();
        files.values().for_each(|file| sources.set_buffer(Arc::clone(file)));
        let loader = self.config.loader(&sources, self.environment);
        let terminal = opened_session(&loader, self.config);
        let workflows = Workflows::around(&loader, &terminal);
        let chosen = (self.choose)(&terminal, &workflows)?;
        let leaks = if self.aims.is_empty() {
            leak::of_risks(&loader, self.config, self.is_for_one_session.then_some(&chosen.launch.id))
        } else {
            leak::of_aims(self.aims, &chosen, workflows.step_of(&chosen), &sources)
        };
        drop(loader);
        Ok(Trial { files, sources, terminal, workflows, chosen, leaks })
    }

    /// The scope that may change a file. `None` for a managed file, an installed plugin, a compiled workflow or a flag.
    pub fn scope_of(&self, path: &Path) -> Option<SettingsScope> {
        let cwd = &self.environment.cwd;
        if let Some(own) =
            self.environment.user_dir().and_then(|folder| Some(path.strip_prefix(folder).ok()?.to_owned()))
        {
            return (!own.starts_with(layout::PLUGINS)).then_some(SettingsScope::User);
        }
        let is_managed = self.environment.managed_folder().is_some_and(|folder| path.starts_with(folder));
        if is_managed || ACTION.is_compiled(path) || !path.starts_with(paths::repository_root(cwd).unwrap_or(cwd)) {
            return None;
        }
        // Local settings that git tracks are the whole team's.
        let is_personal =
            path.ends_with(layout::LOCAL_SETTINGS) && (self.scope == SettingsScope::Local || !git::tracks(path));
        Some(if is_personal { SettingsScope::Local } else { SettingsScope::Project })
    }
}

impl Trial {
    /// A file may hold the same rule twice.
    fn count(&self, leak: &Leak) -> usize {
        self.leaks.iter().filter(|own| own.key == leak.key).count()
    }

    fn leaks_no_more_than(&self, other: &Self) -> bool {
        let mut allowed = HashMap::<_, isize>::default();
        other.leaks.iter().for_each(|leak| *allowed.entry(&leak.key).or_default() += 1);
        self.leaks.iter().for_each(|leak| *allowed.entry(&leak.key).or_default() -= 1);
        allowed.values().all(|left| *left >= 0)
    }

    /// An edit that makes a file unreadable would also end its leaks, and must not pass for a remedy.
    fn loads_all_of(&self, other: &Self) -> bool {
        let counts = |trial: &Self| {
            let whole_skills = trial.terminal.skills().filter(|skill| skill.is_read_whole()).count();
            let void_files = trial.terminal.settings.files.iter().filter(|file| file.is_void).count();
            (trial.workflows.runs.len(), trial.workflows.problems.len(), whole_skills, void_files)
        };
        counts(self) == counts(other)
    }

    /// Each session with how far an aim is within the reach of any actor there. The chosen one is first.
    pub fn levels(&self, aim: &Aim) -> Vec<(SessionId, Level)> {
        let others = self.workflows.sessions(&self.terminal).filter(|other| other.launch.id != self.chosen.launch.id);
        let sessions = std::iter::once(&self.chosen).chain(others);
        sessions.map(|session| (session.launch.id.clone(), aim.level(session, &self.sources))).collect()
    }
}
