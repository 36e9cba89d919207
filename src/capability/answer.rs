//! The answer on one effect: a route to it, the reason why it may be possible, or the proof that it is not.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::Value;

use super::bound::Unreachable;
use crate::host::permissions::{Ground, Reason};
use crate::source::Span;

#[derive(Clone)]
pub enum Reach {
    /// Each step runs unprompted, and together they have the effect.
    Open(Vec<Step>),
    Unknown(Uncertainty),
    Closed(Unreachable),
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
    /// Text from a rule, a file or the question that the input repeats. If it holds a secret, reports mask the input.
    pub quotes: Vec<String>,
}

/// Why an effect is neither open nor closed.
#[derive(Clone)]
pub struct Uncertainty {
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
    /// It may run any code, and so may get the same done without the call.
    AnyCode,
    /// The grounds allow calls that may have the effect, but none was found that does.
    NoRoute,
    Unreadable(PathBuf),
    /// This event or component of a plugin is not in the catalog, and may run something.
    UnknownKey(String),
    /// This plugin, action or script takes part in the session, and was not read.
    Unfollowed(String),
    /// The session loads or runs files that the author of a pull request has written.
    Fork,
    /// A rule names no call whose effect could be sought.
    NoCall,
    /// There is more to look at than a stated limit allows.
    Limit,
}

impl Step {
    pub(super) fn new(tool: &str, input: Value, grounds: Vec<Ground>) -> Self {
        Self { tool: tool.to_owned(), input, actor: None, grounds, plants: None, is_watched: false, quotes: Vec::new() }
    }
}

impl Reach {
    pub fn unknown(doubt: Doubt) -> Self {
        Self::Unknown(Uncertainty { doubt, grounds: Vec::new() })
    }

    pub fn level(&self) -> Level {
        match self {
            Self::Open(_) => Level::Open,
            Self::Unknown(_) => Level::Unknown,
            Self::Closed(_) => Level::Closed,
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
        if let Self::Unknown(Uncertainty { doubt: Doubt::RunsByItself(_, span), .. }) = self {
            return Some(span);
        }
        let written =
            || self.grounds().filter(|ground| ground.span.as_ref().is_some_and(|span| span.file.real_path().is_some()));
        let for_command = written().find(|ground| matches!(&ground.reason, Reason::Rule(rule) if rule.tool == "Bash"));
        for_command.or_else(|| written().next())?.span.as_ref()
    }
}
