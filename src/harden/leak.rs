//! What `harden` is asked to close, and the causes that keep it open.

use std::path::PathBuf;

use foldhash::HashSet;

use crate::audit::Audit;
use crate::capability::{Analyzer, Effect, Goal, Level, Outcome, Reach};
use crate::config::Config;
use crate::finding::RiskLevel;
use crate::host::permissions::{Actor, Call, Ground, List, Place, Reason, Verdict};
use crate::host::workflows::Step;
use crate::host::{Loader, Session, SessionId};
use crate::project::Context;
use crate::rules::wording::exposures::name_of;
use crate::rules::wording::routes;
use crate::source::{Sources, Span};

pub enum Aim {
    Outcome(Outcome),
    Call(Call),
}

/// One cause of an aim or of a risk.
pub struct Leak {
    /// Equal for the same cause in two trials.
    pub key: String,
    /// The lines that it rests on. There are none if every project has it.
    pub lines: Vec<(Span, Reason)>,
    pub sessions: Vec<String>,
    /// The script that Claude can change, and that then runs by itself.
    pub script: Option<PathBuf>,
    /// Where to look, and what is wrong there.
    pub span: Option<Span>,
    pub message: String,
    /// For a risk: its title, and what to do about it by hand.
    pub risk: Option<(String, String)>,
}

impl Aim {
    fn goals(&self, analyzer: &Analyzer) -> Vec<Goal> {
        match self {
            Self::Outcome(outcome) => analyzer.goals_of(*outcome),
            // Whoever runs any code can get the work of a launch, a skill or an MCP tool done in another way.
            Self::Call(call) => {
                Effect::of(call).map_or_else(|| analyzer.goals_of(Outcome::AnyCode), |effect| vec![effect.into()])
            }
        }
    }

    pub(super) fn is_call(&self, call: &Call, place: &Place) -> bool {
        matches!(self, Self::Call(own) if call.written(place).starts_with(own.written(place).trim_end_matches(')')))
    }

    pub(super) fn level(&self, session: &Session, sources: &Sources) -> Level {
        let analyzer = Analyzer::new(session, sources);
        let levels = distinct_actors(&analyzer).into_iter().map(|actor| match self {
            Self::Outcome(outcome) => analyzer.bound(&actor).outcome(*outcome).level(),
            Self::Call(call) => analyzer.bound(&actor).reach_call(call).level(),
        });
        levels.max().unwrap_or(Level::Unknown)
    }
}

impl Leak {
    /// The command that runs by itself, if the cause needs one.
    pub(super) fn autorun(&self) -> Option<&str> {
        self.lines
            .iter()
            .find_map(|(_, reason)| if let Reason::RunsByItself(line) = reason { Some(line.as_str()) } else { None })
    }

    pub(super) fn is_of_same_risk(&self, other: &Self) -> bool {
        self.risk.is_some() && self.risk == other.risk && self.sessions == other.sessions
    }

    pub(super) fn is_fork_checkout(&self) -> bool {
        self.lines.iter().any(|(_, reason)| matches!(reason, Reason::ForkCode))
    }

    pub fn is_by_command(&self) -> bool {
        self.lines.iter().any(|(_, reason)| matches!(reason, Reason::Rule(rule) if rule.tool == "Bash"))
    }
}

fn distinct_actors<'a>(analyzer: &Analyzer<'a>) -> Vec<Actor<'a>> {
    let mut seen = HashSet::default();
    Actor::startable(analyzer.session).filter(|actor| seen.insert(analyzer.key(actor))).collect()
}

pub(super) fn of_aims(aims: &[Aim], session: &Session, step: Option<&Step>, sources: &Sources) -> Vec<Leak> {
    let analyzer = Analyzer::new(session, sources);
    let (actors, main) = (distinct_actors(&analyzer), analyzer.bound(&Actor::main(session)));
    let (mut leaks, mut seen) = (Vec::new(), HashSet::default());
    let lines_of = |grounds: &[Ground]| -> Vec<_> {
        let place = |ground: &Ground| match (&ground.reason, step) {
            (Reason::Rule(rule), Some(step)) => Some(step.place_of(rule)),
            _ => ground.span.clone(),
        };
        grounds.iter().filter_map(|ground| Some((place(ground)?, ground.reason.clone()))).collect()
    };
    let leak = |key, lines: Vec<(Span, Reason)>, message| Leak {
        key,
        span: lines
            .iter()
            .rfind(|(_, reason)| matches!(reason, Reason::Rule(rule) if rule.tool == "Bash"))
            .or(lines.last())
            .map(|(span, _)| span.clone()),
        lines,
        sessions: vec![session.launch.id.to_string()],
        script: None,
        message,
        risk: None,
    };
    for (number, aim) in aims.iter().enumerate() {
        let goals = aim.goals(&analyzer);
        for (at, actor) in actors.iter().enumerate() {
            if let Aim::Call(call) = aim
                && let decision = actor.decide(call)
                && Effect::of(call).is_none()
                && decision.verdict <= Verdict::Unknown
                && seen.insert(format!("{number}"))
            {
                leaks.push(leak(
                    format!("{number}"),
                    lines_of(&decision.grounds),
                    "the call itself needs no approval".to_owned(),
                ));
            }
            let bound = if at == 0 { analyzer.bound(actor) } else { analyzer.bound(actor).beside(&main) };
            for (index, goal) in goals.iter().enumerate() {
                for cause in bound.causes(goal) {
                    let lines = lines_of(&cause.grounds());
                    let files: Vec<_> = lines.iter().map(|(span, _)| span.path()).collect();
                    // A deny rule mends one file at a time, so each credential file is a leak of its own.
                    let file = if matches!(goal, Goal::Effect(Effect::Read(_))) { index } else { 0 };
                    let key = format!("{number} {file} {files:?} {}", cause.identity());
                    let places: Vec<_> = lines.iter().map(|(span, _)| span.range.start).collect();
                    if !seen.insert(format!("{key} {places:?}")) {
                        continue;
                    }
                    let message = match &lines[..] {
                        [(_, reason @ Reason::Rule(_))] => format!("{} allows it, or may", name_of(reason)),
                        [] if cause.is_baseline() => {
                            "without the sandbox, commands that need no approval can read any file".to_owned()
                        }
                        _ => routes::explain(&cause.unknown(), &session.place),
                    };
                    let mut found = leak(key, lines, message);
                    if found.autorun().is_some() {
                        let route = bound.route(&cause, goal).map(Reach::Open);
                        found.script = route.iter().flat_map(Reach::steps).find_map(|step| step.plants.clone());
                    }
                    leaks.push(found);
                }
            }
        }
    }
    // What plain edits give is settled first, so that no command is given up for a leak that stays anyway.
    leaks.sort_by_key(Leak::is_by_command);
    leaks
}

pub(super) fn of_risks(loader: &Loader, config: &Config, only: Option<&SessionId>) -> Vec<Leak> {
    let workspace = Audit::workspace(loader, config);
    let audit = Audit::of(&workspace, loader.sources);
    let grave = audit
        .findings
        .iter()
        .filter_map(|finding| finding.risk.as_deref())
        .filter(|risk| risk.level >= RiskLevel::High);
    let mut leaks = Vec::new();
    for risk in grave.filter(|risk| only.is_none_or(|id| risk.sessions.contains(&id.to_string()))) {
        for cause in &risk.causes {
            let reason = workspace.contexts.iter().find_map(|context| reason_at(&cause.span, context));
            let text = if let Some(Reason::Rule(rule)) = &reason { &rule.text } else { &cause.message };
            leaks.push(Leak {
                key: format!("{} {:?} {:?} {text}", risk.title, risk.sessions.first(), cause.span.path()),
                lines: Vec::from_iter(reason.map(|reason| (cause.span.clone(), reason))),
                sessions: risk.sessions.clone(),
                script: None,
                span: Some(cause.span.clone()),
                message: cause.message.clone(),
                risk: Some((risk.title.clone(), risk.remedy.clone())),
            });
        }
    }
    leaks.sort_by_key(|leak| (!leak.is_fork_checkout(), !leak.is_by_command()));
    leaks
}

/// What the line at a risk's cause allows.
fn reason_at(span: &Span, context: &Context) -> Option<Reason> {
    let is_here = |other: &Span| other.path() == span.path() && other.range == span.range;
    for session in context.sessions() {
        let step = context.workflows.step_of(session);
        let grants = session.prompt_command().into_iter().flat_map(|skill| skill.grants.iter());
        let mut rules = session.settings.rules(List::Allow).iter().chain(grants);
        if let Some(rule) =
            rules.find(|rule| is_here(&step.map_or_else(|| rule.span.clone(), |step| step.place_of(rule))))
        {
            return Some(Reason::Rule(rule.clone()));
        }
    }
    let mut lines = context.exposures(Outcome::AnyCode).into_iter().flat_map(|exposed| &exposed.lines);
    lines.find(|(other, _)| is_here(other)).map(|(_, reason)| reason.clone())
}
