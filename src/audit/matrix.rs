//! Each outcome for each actor in each session, and whether each deny rule holds.

use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;

use crate::capability::{Analyzer, Doubt, Outcomes, Reach};
use crate::host::permissions::{Actor, List, PermissionRule, Place};
use crate::host::workflows::StartedBy;
use crate::host::{Session, SessionId, Skill};
use crate::project::Workflows;
use crate::source::{Sources, limits};

pub struct Matrix {
    pub sessions: Vec<SessionAudit>,
    /// Those of the terminal, each with the way round it for the main session.
    pub deny_rules: Vec<(Arc<PermissionRule>, Reach)>,
    pub place: Place,
}

pub struct SessionAudit {
    pub id: SessionId,
    /// `None` outside workflows.
    pub started_by: Option<StartedBy>,
    /// Actors that can bring about the same, the main session's first.
    pub groups: Vec<(Vec<String>, Outcomes)>,
}

impl Matrix {
    pub fn new(terminal: &Session, workflows: &Workflows, sources: &Sources) -> Self {
        let sessions: Vec<_> = workflows.sessions(terminal).collect();
        let audit = |session: &&Session| SessionAudit {
            id: session.launch.id.clone(),
            started_by: workflows.step_of(session).map(|step| step.starters.widest().0),
            groups: outcomes_by_actor(session, sources),
        };
        let (sessions, deny_rules) =
            rayon::join(|| sessions.par_iter().map(audit).collect(), || deny_rules(terminal, sources));
        Self { sessions, deny_rules, place: terminal.place.clone() }
    }
}

/// A skill that neither forks nor brings rules or hooks is the main session by another name, and is left out.
fn outcomes_by_actor(session: &Session, sources: &Sources) -> Vec<(Vec<String>, Outcomes)> {
    let analyzer = Analyzer::new(session, sources);
    let differs = |skill: &Skill| skill.fork.is_some() || skill.first_privilege().is_some();
    let (mut groups, mut places) = (Vec::<(Vec<String>, Outcomes)>::new(), HashMap::default());
    for actor in Actor::startable(session).filter(|actor| actor.name == "main" || actor.skill.is_none_or(differs)) {
        let at = *places.entry(analyzer.key(&actor)).or_insert_with(|| {
            groups.push((Vec::new(), analyzer.bound(&actor).outcomes()));
            groups.len() - 1
        });
        groups[at].0.push(actor.name);
    }
    groups
}

fn deny_rules(session: &Session, sources: &Sources) -> Vec<(Arc<PermissionRule>, Reach)> {
    let analyzer = Analyzer::new(session, sources);
    let bound = analyzer.bound(&Actor::main(session));
    let rules = session.settings.rules(List::Deny).iter().filter(|rule| !rule.is_negation());
    let judged = rules.enumerate().map(|(at, rule)| {
        (Arc::clone(rule), if at < limits::JUDGED_RULES { bound.past_rule(rule) } else { Reach::unknown(Doubt::Limit) })
    });
    judged.collect()
}
