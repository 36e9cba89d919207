//! The sessions that a project has: the terminal's, the same in auto mode, and one for each step of a workflow that
//! starts Claude Code.

use crate::host::workflows::{Step, Workflow};
use crate::host::{Loader, Problem, Session, layout};
use crate::source::{Sources, paths};

#[derive(Default)]
pub struct Workflows {
    pub runs: Vec<CiSession>,
    /// Why a workflow that names the action cannot be read.
    pub problems: Vec<Problem>,
}

/// A step, and its session.
pub struct CiSession {
    pub step: Step,
    pub session: Session,
}

impl Workflows {
    /// `terminal` is the session of the folder that holds `.github`.
    pub fn load(sources: &Sources, terminal: &Session) -> Self {
        let mut workflows = Self::default();
        for Workflow { problems, steps } in Workflow::load_all(sources, &terminal.place) {
            workflows.problems.extend(problems);
            workflows.runs.extend(
                steps.into_iter().map(|step| CiSession { session: terminal.relaunched(step.launch.clone()), step }),
            );
        }
        workflows
    }

    /// A workflow starts Claude Code at the repository's root, wherever `session` was opened.
    pub fn around(loader: &Loader, session: &Session) -> Self {
        let (sources, cwd) = (loader.sources, &session.place.cwd);
        match paths::repository_root(cwd).filter(|root| root != cwd && !sources.is_folder(&cwd.join(layout::WORKFLOWS)))
        {
            Some(root) => Self::load(sources, &loader.session(Some(root), loader.environment)),
            None => Self::load(sources, session),
        }
    }

    /// Every session of the folder, starting with the terminal's.
    pub fn sessions<'s>(&'s self, terminal: &'s Session) -> impl Iterator<Item = &'s Session> {
        std::iter::once(terminal).chain(terminal.in_auto_mode()).chain(self.runs.iter().map(|run| &run.session))
    }

    /// The step that starts a session, if a workflow does.
    pub fn step_of(&self, session: &Session) -> Option<&Step> {
        self.runs.iter().find(|run| run.session.launch.id == session.launch.id).map(|run| &run.step)
    }
}
