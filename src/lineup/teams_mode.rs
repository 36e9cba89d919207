use super::LINEUP;
use crate::host::{Extensions, Offered, ToolName};

/// The conditions under which Lineup starts its roles as teammates, in the order that it tests them.
pub struct TeamsMode {
    pub conditions: [Condition; 3],
}

#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Condition {
    Flag { is_on: bool },
    TeamCreate { exists: bool },
    Width { columns: Option<u16> },
}

impl TeamsMode {
    pub fn new(is_on: bool, extensions: &Extensions, columns: Option<u16>) -> Self {
        let exists = match ToolName::of("TeamCreate", extensions) {
            ToolName::Known { tool, .. } => tool.offered != Offered::Retired,
            name => matches!(name, ToolName::Configured(_)),
        };
        Self { conditions: [Condition::Flag { is_on }, Condition::TeamCreate { exists }, Condition::Width { columns }] }
    }

    /// The condition that makes Lineup fall back to subagents, if one does.
    pub fn unmet(&self) -> Option<Condition> {
        self.conditions.into_iter().find(|condition| !condition.is_met())
    }
}

impl Condition {
    pub fn is_met(self) -> bool {
        match self {
            Self::Flag { is_on } => is_on,
            Self::TeamCreate { exists } => exists,
            Self::Width { columns } => columns >= Some(LINEUP.team_columns),
        }
    }
}
