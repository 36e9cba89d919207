//! The sessions that a pair's workflows start.

use super::{AFTER, BEFORE, Pair};
use crate::compare::{Change, Risk, Subject, Uncertainty, Widening};
use crate::host::Launch;
use crate::privilege::Privilege;
use crate::project::CiSession;

impl<'a> Pair<'a> {
    pub fn workflow_changes(&self) -> Vec<Change> {
        let [mut old, new] = self.contexts.map(|context| -> Vec<&CiSession> {
            let runs = context.into_iter().flat_map(|context| &context.workflows.runs);
            runs.filter(|run| !self.excludes(run.step.span.path())).collect()
        });
        let mut partners: Vec<_> =
            new.iter().map(|run| take(&mut old, |other| other.session.launch.id == run.session.launch.id)).collect();
        // A step that has only moved to another file or job is the same step.
        for (run, partner) in new.iter().zip(&mut partners).filter(|(_, partner)| partner.is_none()) {
            *partner = take(&mut old, |other| !self.run_changes(Some(other), run).iter().any(Change::widens));
        }
        let presence = |run: &CiSession, is_added: bool| {
            let [before, after] =
                [!is_added, is_added].map(|is_there| is_there.then(|| run.session.launch.id.to_string()));
            Change::new(Subject::Session, before, after, Some(run.step.span.clone()), Widening::when(is_added))
        };
        let mut changes: Vec<_> = old.iter().map(|run| presence(run, false)).collect();
        for (run, partner) in new.into_iter().zip(partners) {
            changes.extend(partner.is_none().then(|| presence(run, true)));
            changes.extend(self.run_changes(partner, run));
        }
        changes
    }

    /// A new step is compared with one that passes no flag.
    pub(super) fn run_changes(&self, old: Option<&CiSession>, new: &CiSession) -> Vec<Change> {
        let (Some(terminal), after) = (self.sessions()[BEFORE], &new.session) else { return Vec::new() };
        let blank;
        let before = match old {
            Some(old) => &old.session,
            None => {
                blank = terminal.relaunched(Launch {
                    id: after.launch.id.clone(),
                    is_trusted: false,
                    can_ask: false,
                    ..Launch::default()
                });
                &blank
            }
        };
        let [held, holds] = [(BEFORE, before, old), (AFTER, after, Some(new))].map(|(at, session, run)| {
            let mut privileges = self.session_privileges(at, session);
            for starter in run.into_iter().flat_map(|run| &run.step.starters.names) {
                privileges.hold(Privilege::Starter(starter.value.clone()), Some(&starter.span));
            }
            // A new step is judged by who can start it, and by its bound.
            if let (Some(run), Some(_)) = (run, old) {
                privileges.add_holdings(&run.step);
            }
            privileges
        });
        let mut changes = Change::of_sessions([before, after], [&held, &holds]);
        changes.extend(self.main_agent_change(before, after));
        for change in &mut changes {
            change.session = Some(after.launch.id.clone());
            // A workflow has one mode. A rule that changes no verdict there ranks by the causes that it adds.
            if change.widening == Widening::Unproven(Uncertainty::NoCall) {
                change.rank.risk = Risk::Low;
            }
        }
        changes
    }
}

fn take<'r>(runs: &mut Vec<&'r CiSession>, is_wanted: impl Fn(&CiSession) -> bool) -> Option<&'r CiSession> {
    Some(runs.remove(runs.iter().position(|run| is_wanted(run))?))
}
