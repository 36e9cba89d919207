//! What can happen in a repository with nobody's approval.

mod startup;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

use crate::capability::{Analyzer, Doubt, Outcomes, Reach};
use crate::host::permissions::{Actor, List, PermissionRule};
use crate::host::workflows::StartedBy;
use crate::host::{Session, SessionId, Skill};
use crate::project::Workflows;
use crate::source::{ReadError, Sources, limits};

pub use startup::Startup;

pub struct Audit {
    pub sessions: Vec<SessionAudit>,
    /// Those of the terminal, each with the way round it for the main session.
    pub deny_rules: Vec<(Arc<PermissionRule>, Reach)>,
    pub runs_by_itself: Vec<Startup>,
    pub unread: Vec<(PathBuf, Unread)>,
}

/// Why a file plays no part in the answers.
pub enum Unread {
    /// Claude Code drops it too, rules and all.
    Dropped,
    Gap(ReadError),
}

pub struct SessionAudit {
    pub id: SessionId,
    /// `None` outside workflows.
    pub started_by: Option<StartedBy>,
    /// Actors that can bring about the same, the main session's first.
    pub groups: Vec<(Vec<String>, Outcomes)>,
}

impl Audit {
    pub fn new(terminal: &Session, workflows: &Workflows, sources: &Sources) -> Self {
        let sessions: Vec<_> = workflows.sessions(terminal).collect();
        let audit = |session: &&Session| SessionAudit {
            id: session.launch.id.clone(),
            started_by: workflows.step_of(session).map(|step| step.starters.widest().0),
            groups: outcomes_by_actor(session, sources),
        };
        let (sessions, deny_rules) =
            rayon::join(|| sessions.par_iter().map(audit).collect(), || deny_rules(terminal, sources));
        let runs_by_itself = Startup::all(terminal);
        Self { sessions, deny_rules, runs_by_itself, unread: unread(terminal, sources) }
    }
}

/// A skill that neither forks nor brings rules or hooks is the main session by another name, and is left out.
pub fn outcomes_by_actor(session: &Session, sources: &Sources) -> Vec<(Vec<String>, Outcomes)> {
    let analyzer = Analyzer::new(session, sources);
    let differs = |skill: &Skill| skill.fork.is_some() || skill.first_privilege().is_some();
    let (mut groups, mut places) = (Vec::<(Vec<String>, Outcomes)>::new(), HashMap::new());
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

/// The settings that Claude Code drops, and what lineup-lint could not read.
pub fn unread(session: &Session, sources: &Sources) -> Vec<(PathBuf, Unread)> {
    let gaps = sources.gaps();
    let dropped = session.settings.files.iter().filter(|file| file.is_void && !gaps.contains_key(&file.path));
    let mut unread: Vec<_> = dropped.map(|file| (file.path.clone(), Unread::Dropped)).collect();
    unread.extend(gaps.into_iter().map(|(path, error)| (path, Unread::Gap(error))));
    unread
}
