//! The output of `teams`.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::{Places, write_pretty, write_table};
use crate::host::teams::{self, Display, DisplayReason, Switch, TaskList, Team, TeamState};
use crate::host::{Agent, CATALOG};
use crate::lineup::{Condition, LINEUP, TeamsMode};
use crate::rules::wording::Worded;
use crate::text::printable;

pub struct Teams<'a> {
    pub switch: Switch,
    pub display: Display,
    pub agents: Vec<Agent<'a>>,
    pub state: &'a TeamState,
    pub lineup: Option<TeamsMode>,
    pub places: Places<'a>,
}

impl Teams<'_> {
    pub fn write_human(&self, out: &mut dyn Write) -> io::Result<()> {
        let flag = &CATALOG.variables.teams;
        let cause = match &self.switch.set_at {
            Some(span) if span.file.real_path().is_some() => format!("by {flag} in {}", self.places.line(span)),
            Some(_) => format!("by {flag} in the environment"),
            None => format!("since {flag} is not set"),
        };
        writeln!(out, "Agent teams: {}, {cause}", if self.switch.is_on { "on" } else { "off" })?;
        let setting = self
            .display
            .setting
            .as_ref()
            .map(|setting| format!(" ({})", self.places.line(&setting.span)))
            .unwrap_or_default();
        writeln!(out, "Display: {}, since {}{setting}", self.display.mode, display_reason(&self.display))?;
        match self.lineup.as_ref().map(TeamsMode::unmet) {
            Some(Some(condition)) => writeln!(out, "Lineup: falls back to subagents, since {}", detail(condition))?,
            Some(None) => writeln!(out, "Lineup: uses teammates")?,
            None => {}
        }
        if self.lineup.is_some() && self.switch.is_on {
            writeln!(out, "        On a Claude Code that still has TeamCreate, its tool lists are advice only.")?;
        }

        let rows = self.agents.iter().map(|agent| {
            let inherits_all = agent.tools.inherited_at.is_some() && agent.tools.removed.is_empty();
            let tools = if inherits_all { "all".to_owned() } else { teams::teammate_tools(agent).join(", ") };
            let lost = Some(lost_fields(agent).join(", ")).filter(|lost| !lost.is_empty());
            vec![agent.id().to_owned(), agent.model.name.clone(), lost.unwrap_or("-".into()), tools]
        });
        if !self.agents.is_empty() {
            writeln!(out)?;
            write_table(
                "",
                &std::iter::once(["AS TEAMMATE", "MODEL", "LOSES", "TOOLS"].map(str::to_owned).to_vec())
                    .chain(rows)
                    .collect::<Vec<_>>(),
                out,
            )?;
        }
        if self.state.teams.is_empty() {
            writeln!(out, "\nNo team is on disk.")?;
        }
        self.state.teams.iter().try_for_each(|team| self.write_team(team, out))
    }

    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let agents = self.agents.iter().map(|agent| {
            json!({"id": agent.id(), "model": agent.model.name, "tools": teams::teammate_tools(agent), "lost_fields": lost_fields(agent)})
        });
        let lineup = self.lineup.as_ref().map(|mode| {
            json!({
                "mode": if mode.unmet().is_some() { "subagents" } else { "teammates" },
                "decided_by": mode.unmet().map(|condition| condition.to_string()),
                "conditions": mode.conditions.map(|condition| json!({"name": condition.to_string(), "met": condition.is_met(), "detail": detail(condition)})),
            })
        });
        let report = json!({
            "version": 1,
            "enabled": self.switch.is_on,
            "decided_by": self.places.json(self.switch.set_at.as_ref()),
            "display": {
                "mode": self.display.mode,
                "setting": self.display.setting.as_ref().map(|setting| setting.value),
                "terminal": self.display.terminal,
                "reason": display_reason(&self.display),
            },
            "agents": agents.collect::<Vec<_>>(),
            "teams": self.state.teams.iter().map(|team| self.team_json(team)).collect::<Vec<_>>(),
            "lineup": lineup,
        });
        write_pretty(&report, out)
    }

    fn write_team(&self, team: &Team, out: &mut dyn Write) -> io::Result<()> {
        let tasks = task_counts(self.state.tasks_of(team))
            .map(|(status, count)| format!("{count} {}", status.replace('_', " ")));
        writeln!(out, "\nTeam {} (tasks: {})", printable(&team.name), tasks.collect::<Vec<_>>().join(", "))?;
        let members = team.members.iter().map(|member| {
            let kind = member.agent_type.as_ref().map_or("-", |kind| &kind.value);
            vec![member.name.clone(), kind.to_owned(), member.model.clone().unwrap_or_default()]
        });
        write_table("  ", &members.collect::<Vec<_>>(), out)?;
        team.problems.iter().try_for_each(|problem| {
            writeln!(out, "  {}: {}", self.places.line(&problem.span), printable(&problem.fault.what()))
        })
    }

    fn team_json(&self, team: &Team) -> Value {
        let members = team.members.iter().map(|member| {
            let agent_type = member.agent_type.as_ref().map(|kind| &kind.value);
            json!({"name": member.name, "agent_type": agent_type, "model": member.model, "lead": member.is_lead})
        });
        json!({
            "name": team.name,
            "path": self.places.raw(&team.path),
            "members": members.collect::<Vec<_>>(),
            "tasks": task_counts(self.state.tasks_of(team)).collect::<Value>(),
            "problems": team.problems.iter().map(|problem| problem.fault.what()).collect::<Vec<_>>(),
        })
    }
}

fn lost_fields<'a>(agent: &Agent<'a>) -> Vec<&'a str> {
    teams::lost_fields(agent.definition).map(|entry| entry.key.as_str()).collect()
}

fn task_counts(list: Option<&TaskList>) -> impl Iterator<Item = (&'static str, usize)> {
    let statuses = CATALOG.teams.task_statuses.iter().map(String::as_str);
    statuses.map(move |status| {
        (status, list.iter().flat_map(|list| &list.tasks).filter(|task| task.status == status).count())
    })
}

fn display_reason(display: &Display) -> String {
    let terminal = display.terminal.unwrap_or("this terminal");
    match display.reason {
        DisplayReason::NotSet => "`teammateMode` is not set".to_owned(),
        DisplayReason::Asked => "`teammateMode` asks for it".to_owned(),
        DisplayReason::NoPanes => format!("there are no split panes in {terminal}"),
        DisplayReason::AutoWithPanes => format!("`teammateMode` is `auto`, inside {terminal}"),
        DisplayReason::AutoWithoutPanes => "`teammateMode` is `auto`, outside tmux and iTerm2".to_owned(),
    }
}

fn detail(condition: Condition) -> String {
    match condition {
        Condition::Flag { is_on } => format!("agent teams are {}", if is_on { "on" } else { "off" }),
        Condition::TeamCreate { exists: true } => "the TeamCreate tool is there".to_owned(),
        Condition::TeamCreate { exists: false } => {
            format!("Claude Code has had no TeamCreate tool since {}", CATALOG.teams.team_create_removed)
        }
        Condition::Width { columns: Some(columns) } => {
            format!("the terminal has {columns} columns, and {} are needed", LINEUP.team_columns)
        }
        Condition::Width { columns: None } => "the terminal's width is unknown".to_owned(),
    }
}
