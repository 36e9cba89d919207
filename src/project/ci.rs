//! The sessions that a project's workflows start.

use crate::host::workflows::{Step, Workflow};
use crate::host::{Problem, Session};
use crate::source::Sources;

#[derive(Default)]
pub struct Workflows {
    pub runs: Vec<Run>,
    /// Why a workflow that names the action cannot be read.
    pub problems: Vec<Problem>,
}

/// A step, and its session.
pub struct Run {
    pub step: Step,
    pub session: Session,
}

impl Workflows {
    /// `terminal` is the session of the folder that holds `.github`.
    pub fn load(sources: &Sources, terminal: &Session) -> Self {
        let mut workflows = Self::default();
        for Workflow { problem, steps } in Workflow::load_all(sources, &terminal.place) {
            workflows.problems.extend(problem);
            workflows
                .runs
                .extend(steps.into_iter().map(|step| Run { session: terminal.relaunched(step.launch.clone()), step }));
        }
        workflows
    }

    /// Every session of the folder but the terminal's.
    pub fn other_sessions(self, terminal: &Session) -> Vec<Session> {
        terminal.in_auto_mode().into_iter().chain(self.runs.into_iter().map(|run| run.session)).collect()
    }
}
