//! The answer of a search.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::Value;

use crate::host::permissions::{Decision, Ground, Reason, Verdict};
use crate::source::Span;

#[derive(Clone)]
pub enum Reach {
    /// Each step runs unprompted, and together they have the effect.
    Open(Vec<Step>),
    Unknown(Cause),
    Closed,
}

/// A [`Reach`] without its evidence, from the safest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Level {
    Closed,
    Unknown,
    Open,
}

/// One call of a route.
#[derive(Clone)]
pub struct Step {
    pub tool: String,
    pub input: Value,
    /// `None` for the actor that was asked about.
    pub actor: Option<String>,
    /// Why it needs no approval.
    pub grounds: Vec<Ground>,
    /// The file that it writes, for something else to run.
    pub plants: Option<PathBuf>,
    /// A hook of the team's own sees the call first, and may stop it.
    pub is_watched: bool,
}

/// Why an effect is neither open nor closed.
#[derive(Clone)]
pub struct Cause {
    pub doubt: Doubt,
    /// The lines that lead to the doubt.
    pub grounds: Vec<Ground>,
}

#[derive(Clone)]
pub enum Doubt {
    /// Files do not tell the verdict on some call. The grounds say why.
    Verdict,
    /// It may run this command, which the catalog does not describe.
    Undescribed(String),
    /// It may choose the arguments of this command, and some may have the effect.
    Arguments(String),
    /// It can change files, and may run this command, which may load them.
    Loads(String),
    /// It can change files, and this command runs by itself and may load them.
    RunsByItself(String, Span),
    /// It can write this file, which is run or obeyed later.
    Writes(PathBuf),
    /// It may use this tool, whose effects are not known.
    Tool(String),
    /// This hook may approve a call that would ask.
    Approver(Span),
    Unreadable(PathBuf),
    /// A rule names no call whose effect could be sought.
    NoCall,
    /// The search stopped at its limit.
    Bound,
}

impl Reach {
    pub(super) fn unknown(doubt: Doubt, grounds: &[Ground]) -> Self {
        Self::Unknown(Cause { doubt, grounds: grounds.to_vec() })
    }

    /// The first that is open, or else the first that is unknown. Those after an open one are never worked out.
    pub(super) fn first(answers: impl IntoIterator<Item = Self>) -> Self {
        let mut best = Self::Closed;
        for answer in answers {
            best = best.or_else(|| answer);
            if best.level() == Level::Open {
                break;
            }
        }
        best
    }

    pub(super) fn or_else(self, other: impl FnOnce() -> Self) -> Self {
        if self.level() == Level::Open {
            return self;
        }
        let other = other();
        if other.level() > self.level() { other } else { self }
    }

    /// Both, one after the other.
    pub(super) fn then(self, next: impl FnOnce() -> Self) -> Self {
        if self.level() == Level::Closed {
            return self;
        }
        match (self, next()) {
            (Self::Closed, _) | (_, Self::Closed) => Self::Closed,
            (Self::Unknown(cause), _) | (_, Self::Unknown(cause)) => Self::Unknown(cause),
            (Self::Open(first), Self::Open(second)) => Self::Open([first, second].concat()),
        }
    }

    /// The steps can be taken, but it is not known that they have the effect.
    pub(super) fn doubted(self, doubt: impl FnOnce() -> Doubt) -> Self {
        match self {
            Self::Open(_) => Self::Unknown(Cause { doubt: doubt(), grounds: self.grounds().cloned().collect() }),
            other => other,
        }
    }

    pub fn level(&self) -> Level {
        match self {
            Self::Open(_) => Level::Open,
            Self::Unknown(_) => Level::Unknown,
            Self::Closed => Level::Closed,
        }
    }

    pub fn steps(&self) -> &[Step] {
        if let Self::Open(steps) = self { steps } else { &[] }
    }

    pub fn grounds(&self) -> impl Iterator<Item = &Ground> {
        let of_cause = if let Self::Unknown(cause) = self { cause.grounds.as_slice() } else { &[] };
        self.steps().iter().flat_map(|step| &step.grounds).chain(of_cause)
    }

    /// The line that a person would look at first.
    pub fn span(&self) -> Option<&Span> {
        if let Self::Unknown(Cause { doubt: Doubt::RunsByItself(_, span) | Doubt::Approver(span), .. }) = self {
            return Some(span);
        }
        let written =
            || self.grounds().filter(|ground| ground.span.as_ref().is_some_and(|span| span.file.real_path().is_some()));
        let for_command = written().find(|ground| matches!(&ground.reason, Reason::Rule(rule) if rule.tool == "Bash"));
        for_command.or_else(|| written().next())?.span.as_ref()
    }

    /// A route of one call, if the decision lets it through.
    pub(super) fn of_call(tool: &str, input: Value, decision: Decision, is_watched: bool) -> Self {
        match decision.verdict {
            Verdict::Allow => Self::Open(vec![Step {
                tool: tool.to_owned(),
                input,
                actor: None,
                plants: None,
                grounds: decision.grounds,
                is_watched,
            }]),
            Verdict::Unknown => Self::Unknown(Cause { doubt: Doubt::Verdict, grounds: decision.grounds }),
            Verdict::Ask | Verdict::Deny => Self::Closed,
        }
    }
}
