use serde::Serialize;

use super::LINEUP;
use crate::host::{CATALOG, Extensions, Offered, ToolName};

/// The conditions under which Lineup starts its roles as teammates, in the order that it tests them.
#[derive(Serialize)]
pub struct TeamsMode {
    pub conditions: [Condition; 3],
}

#[derive(Serialize)]
pub struct Condition {
    pub name: &'static str,
    pub met: bool,
    pub detail: String,
}

impl TeamsMode {
    pub fn new(teams_on: bool, extensions: &Extensions, columns: Option<u16>) -> Self {
        let has_tool = match ToolName::of("TeamCreate", extensions) {
            ToolName::Known { tool, .. } => tool.offered != Offered::Retired,
            name => matches!(name, ToolName::Configured(_)),
        };
        let flag = format!("agent teams are {}", if teams_on { "on" } else { "off" });
        let tool = match has_tool {
            true => "the TeamCreate tool is there".to_owned(),
            false => format!("Claude Code has had no TeamCreate tool since {}", CATALOG.teams.team_create_removed),
        };
        let width = match columns {
            Some(columns) => format!("the terminal has {columns} columns, and {} are needed", LINEUP.team_columns),
            None => "the terminal's width is unknown".to_owned(),
        };
        let conditions = [
            Condition { name: "flag", met: teams_on, detail: flag },
            Condition { name: "team-create", met: has_tool, detail: tool },
            Condition { name: "width", met: columns >= Some(LINEUP.team_columns), detail: width },
        ];
        Self { conditions }
    }

    /// The condition that makes Lineup fall back to subagents, if one does.
    pub fn unmet(&self) -> Option<&Condition> {
        self.conditions.iter().find(|condition| !condition.met)
    }
}
