//! The lines of a project that give an outcome with no prompt, in each of its sessions.
//!
//! The rules that rank risks all read this one list, so `check` and `audit` cannot disagree.

use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::Context;
use crate::capability::{Analyzer, Outcome, Reach};
use crate::host::permissions::{Actor, Ground, List, Reason};
use crate::host::workflows::StartedBy;
use crate::host::{LaunchDoubt, Session, SessionId};
use crate::source::Span;

/// One cause of an outcome, for a main session or for an agent that it can launch.
#[derive(Clone)]
pub struct Exposed {
    pub session: SessionId,
    /// Anyone can start the session.
    pub is_public: bool,
    /// The lines that it rests on, each at the place where its value is written.
    pub lines: Vec<(Span, Reason)>,
    pub evidence: Reach,
    pub certainty: Certainty,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Certainty {
    /// One allowance gives it: there is a route, or the allowance is meant to run whatever it is given.
    Direct,
    /// There is a route that needs two allowances, such as edits and a test command.
    Combined,
    /// A hook or a mod holds code that approves calls.
    Approved,
    /// It only could not be ruled out.
    Possible,
}

/// By the session. Those of auto mode are kept with the terminal's.
#[derive(Default)]
pub(super) struct Exposures(OnceLock<HashMap<SessionId, SessionExposures>>);

/// Each part is worked out when a rule first asks. `check` mostly needs the first alone.
#[derive(Default)]
struct SessionExposures {
    any_code: OnceLock<Vec<Exposed>>,
    /// In the order of [`Outcome::ALL`], without the first.
    others: OnceLock<Vec<Vec<Exposed>>>,
}

impl Context<'_> {
    /// The causes of an outcome in every session.
    pub fn exposures(&self, outcome: Outcome) -> Vec<&Exposed> {
        let sessions: Vec<_> = self.sessions().filter(|session| session.launch.id != SessionId::Auto).collect();
        sessions.par_iter().flat_map_iter(|session| self.exposures_in(session, outcome)).collect()
    }

    pub fn exposures_in(&self, session: &Session, outcome: Outcome) -> &[Exposed] {
        let new = |session: &Session| (session.launch.id.clone(), SessionExposures::default());
        let all = self.exposures.0.get_or_init(|| self.sessions().map(new).collect());
        let Some(known) = all.get(&session.launch.id) else { return &[] };
        let analyzer = || Analyzer::new(session, &self.sources);
        if outcome == Outcome::AnyCode {
            return known.any_code.get_or_init(|| self.find_exposures(&analyzer(), outcome));
        }
        let others = known.others.get_or_init(|| {
            let analyzer = analyzer();
            Outcome::ALL[1..].iter().map(|outcome| self.find_exposures(&analyzer, *outcome)).collect()
        });
        &others[outcome as usize - 1]
    }

    fn find_exposures(&self, analyzer: &Analyzer, outcome: Outcome) -> Vec<Exposed> {
        let (session, goals) = (analyzer.session, analyzer.goals_of(outcome));
        let step = self.workflows.step_of(session);
        let forked =
            session.prompt_command().filter(|skill| skill.fork.is_some()).map(|skill| Actor::skill(session, skill));
        let mut found = Vec::new();
        for actor in std::iter::once(Actor::main(session)).chain(forked) {
            let bound = analyzer.bound(&actor);
            for exposure in bound.exposures(&goals) {
                let (cause, grounds) = (&exposure.cause, exposure.cause.grounds());
                let place = |ground: &Ground| match (&ground.reason, step) {
                    (Reason::Rule(rule), Some(step)) => Some(step.place_of(rule)),
                    _ => ground.span.clone(),
                };
                let mut lines: Vec<_> =
                    grounds.iter().filter_map(|ground| Some((place(ground)?, ground.reason.clone()))).collect();
                lines.dedup_by(|one, other| one.0 == other.0);
                // Each package would otherwise seek and keep a route for every personal rule, and report none of them.
                if step.is_none() && main_line(&lines).is_some_and(|(span, _)| !self.selection.covers(span.path())) {
                    continue;
                }
                // What the action adds by itself is the same in every repository.
                let is_stock = step.is_some_and(|step| lines.iter().all(|(span, _)| step.is_from_action(span)));
                if is_stock
                    || grounds.iter().any(|ground| {
                        matches!(ground.reason, Reason::Unmodelled | Reason::InDoubt(LaunchDoubt::Unfollowed))
                    })
                {
                    continue;
                }
                let evidence = bound.evidence(&exposure);
                let has = |is_wanted: fn(&Reason) -> bool| grounds.iter().any(|ground| is_wanted(&ground.reason));
                let is_certain = !has(|reason| matches!(reason, Reason::InDoubt(_) | Reason::SandboxLeaks));
                let certainty = if has(|reason| matches!(reason, Reason::HookApproves | Reason::ModApproves)) {
                    Certainty::Approved
                } else if !is_certain || !(matches!(evidence, Reach::Open(_)) || cause.is_meant_to_run_anything()) {
                    Certainty::Possible
                } else if cause.is_through_file()
                    && lines.len() > 1
                    && !has(|reason| matches!(reason, Reason::ForkCode))
                {
                    Certainty::Combined
                } else {
                    Certainty::Direct
                };
                let is_public = step.is_some_and(|step| step.starters.widest().0 == StartedBy::Anyone);
                found.push(Exposed { session: session.launch.id.clone(), is_public, lines, evidence, certainty });
            }
        }
        let auto =
            if session.launch.id == SessionId::Terminal && !found.is_empty() { session.in_auto_mode() } else { None };
        let in_auto: Vec<_> = auto.into_iter().flat_map(|auto| kept_in_auto_mode(&found, auto)).collect();
        found.extend(in_auto);
        found
    }
}

/// What auto mode itself allows is the same in every project. So its causes are those of the terminal, less the ones that
/// need a rule which it drops.
fn kept_in_auto_mode(in_terminal: &[Exposed], auto: &Session) -> Vec<Exposed> {
    let kept: HashSet<_> = Actor::unbound(auto)
        .rules(List::Allow)
        .into_iter()
        .flatten()
        .flat_map(|rules| rules.iter())
        .map(Arc::as_ptr)
        .collect();
    let is_kept = |exposed: &&Exposed| {
        exposed
            .lines
            .iter()
            .all(|(_, reason)| !matches!(reason, Reason::Rule(rule) if !kept.contains(&Arc::as_ptr(rule))))
    };
    in_terminal.iter().filter(is_kept).map(|exposed| Exposed { session: SessionId::Auto, ..exposed.clone() }).collect()
}

/// The line that a person would change first: the rule for a command, where there is one.
fn main_line(lines: &[(Span, Reason)]) -> Option<&(Span, Reason)> {
    let is_for_command = |(_, reason): &&(Span, Reason)| matches!(reason, Reason::Rule(rule) if rule.tool == "Bash");
    lines.iter().rfind(is_for_command).or(lines.last())
}

impl Exposed {
    pub fn main_line(&self) -> Option<&(Span, Reason)> {
        main_line(&self.lines)
    }

    /// The checkout of a pull request's code, if that is what runs.
    pub fn fork_checkout(&self) -> Option<&Span> {
        self.lines.iter().find(|(_, reason)| matches!(reason, Reason::ForkCode)).map(|(span, _)| span)
    }

    pub fn is_proven(&self) -> bool {
        self.certainty != Certainty::Possible
    }
}
