//! What a finding means for security, as `audit` ranks it.

use serde::Serialize;

use super::Label;
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, clap::ValueEnum, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RiskLevel {
    Medium,
    High,
    Critical,
}

/// `audit` shows the risks of one rule that have the same level and title as one.
#[derive(Clone, Debug)]
pub struct Risk {
    pub level: RiskLevel,
    /// Who can do what, in one sentence.
    pub title: String,
    /// What is at stake.
    pub detail: Option<String>,
    /// The ids of the sessions that have it.
    pub sessions: Vec<String>,
    /// The lines that someone could change to end it.
    pub causes: Vec<Label>,
    /// A command, or what to change.
    pub remedy: String,
}

impl Risk {
    pub fn new(level: RiskLevel, title: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self {
            level,
            title: title.into(),
            detail: None,
            sessions: Vec::new(),
            causes: Vec::new(),
            remedy: remedy.into(),
        }
    }

    pub fn in_session(mut self, id: impl ToString) -> Self {
        let id = id.to_string();
        if !self.sessions.contains(&id) {
            self.sessions.push(id);
        }
        self
    }

    pub fn caused_by(mut self, span: &Span, message: impl Into<String>) -> Self {
        self.causes.push(Label { span: span.clone(), message: message.into() });
        self
    }
}

impl RiskLevel {
    /// The score by which GitHub's code scanning gives an alert the same level.
    pub fn score(self) -> &'static str {
        match self {
            Self::Medium => "5.0",
            Self::High => "8.0",
            Self::Critical => "9.5",
        }
    }
}
