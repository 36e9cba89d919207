//! The output of `diff`.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::{Places, markdown, write_pretty};
use crate::compare::{AgentChange, Change, Comparison, Status, Subject, ToolCause, ToolChange};
use crate::host::{Capability, Cause};
use crate::text::{code, printable};

pub struct Diff<'a> {
    pub comparison: &'a Comparison,
    pub revision: &'a str,
    pub places: Places<'a>,
}

/// One change as a sentence, which both text formats show.
struct Line {
    widens: bool,
    text: String,
    place: Option<String>,
}

impl Diff<'_> {
    pub fn write_human(&self, out: &mut dyn Write) -> io::Result<()> {
        for (title, lines) in self.sections() {
            writeln!(out, "{}", printable(&title))?;
            for Line { widens, text, place } in lines {
                let place = place.map(|place| format!("  ({place})")).unwrap_or_default();
                writeln!(out, "  {} {}{place}", if widens { '!' } else { '-' }, printable(&text))?;
            }
            writeln!(out)?;
        }
        writeln!(
            out,
            "{}{}",
            self.verdict(),
            if self.comparison.widens() { " Each widening is marked `!`." } else { "" }
        )
    }

    pub fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "### Agent privileges\n\n{}", markdown::text(&self.verdict()))?;
        for (title, lines) in self.sections() {
            writeln!(out, "\n#### {}\n", markdown::text(&title))?;
            for Line { widens, text, place } in lines {
                let place = place.map(|place| format!(" ({})", markdown::code(&place))).unwrap_or_default();
                writeln!(out, "- {}{}{place}", if widens { "**Wider:** " } else { "" }, markdown::text(&text))?;
            }
        }
        Ok(())
    }

    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let Comparison { agents, plugins, deny_rules, policy } = self.comparison;
        let tools = |changes: &[ToolChange], is_gain: bool| -> Vec<Value> {
            let tool = |change: &ToolChange| json!({"tool": change.tool, "capability": change.capability, "cause": tool_cause(change.cause, is_gain), "location": self.places.json(Some(&change.span))});
            changes.iter().map(tool).collect()
        };
        let changes = |changes: &[Change]| -> Vec<Value> {
            let change = |change: &Change| {
                json!({
                    "subject": subject(&change.subject),
                    "status": change.status(),
                    "before": change.before,
                    "after": change.after,
                    "location": self.places.json(change.span.as_ref()),
                    "escalation": change.widens,
                })
            };
            changes.iter().map(change).collect()
        };
        let agents = agents.iter().map(|agent| {
            json!({
                "id": agent.id,
                "project": agent.project.as_ref().map(|project| self.places.raw(project)),
                "path": agent.path.as_ref().map(|path| self.places.raw(path)),
                "status": agent.status,
                "escalation": agent.widens(),
                "tools_gained": tools(&agent.tools_gained, true),
                "tools_lost": tools(&agent.tools_lost, false),
                "capabilities_gained": agent.capabilities_gained,
                "capabilities_lost": agent.capabilities_lost,
                "changes": changes(&agent.changes),
            })
        });
        let report = json!({
            "version": 1,
            "revision": self.revision,
            "escalation": self.comparison.widens(),
            "agents": agents.collect::<Vec<_>>(),
            "plugins": changes(plugins),
            "deny_rules": changes(deny_rules),
            "policy": changes(policy),
        });
        write_pretty(&report, out)
    }

    fn verdict(&self) -> String {
        let revision = code(self.revision);
        match (
            self.comparison.widens(),
            self.comparison.agents.is_empty() && self.comparison.other_changes().next().is_none(),
        ) {
            (true, _) => format!("Privileges have widened since {revision}."),
            (false, false) => format!("Nothing has widened since {revision}."),
            (false, true) => format!("No agent's privileges have changed since {revision}."),
        }
    }

    fn sections(&self) -> Vec<(String, Vec<Line>)> {
        let Comparison { agents, plugins, deny_rules, policy } = self.comparison;
        let agents = agents.iter().map(|agent| {
            let elsewhere = agent.project.as_ref().filter(|project| *project != self.places.cwd);
            let elsewhere =
                elsewhere.map(|project| format!(" in {}", code(&self.places.path(project)))).unwrap_or_default();
            (format!("Agent {}{elsewhere}: {}", code(&agent.id), agent.status), self.agent_lines(agent))
        });
        let others = [("Plugins", plugins), ("Settings", deny_rules), ("Policy", policy)]
            .into_iter()
            .filter(|(_, changes)| !changes.is_empty());
        agents
            .chain(
                others.map(|(title, changes)| {
                    (title.to_owned(), changes.iter().map(|change| self.line(change)).collect())
                }),
            )
            .collect()
    }

    fn agent_lines(&self, agent: &AgentChange) -> Vec<Line> {
        let mut lines = Vec::new();
        let sides = [
            ("gains", &agent.capabilities_gained, &agent.tools_gained),
            ("loses", &agent.capabilities_lost, &agent.tools_lost),
        ];
        for (verb, capabilities, tools) in sides {
            let is_gain = verb == "gains";
            if !capabilities.is_empty() {
                let names: Vec<_> = capabilities.iter().map(|capability| capability.name()).collect();
                let noun = if names.len() == 1 { "capability" } else { "capabilities" };
                lines.push(Line {
                    widens: is_gain,
                    text: format!("{verb} the {noun} {}", names.join(", ")),
                    place: None,
                });
            }
            let mut tools: Vec<_> = tools
                .iter()
                .filter(|_| agent.status != Status::Removed)
                .map(|change| ((tool_cause(change.cause, is_gain), self.places.line(&change.span)), change))
                .collect();
            tools.sort_by(|a, b| a.0.cmp(&b.0));
            for alike in tools.chunk_by(|a, b| a.0 == b.0) {
                let Some(((cause, place), _)) = alike.first() else { continue };
                let names: Vec<_> = alike.iter().map(|(_, change)| change.tool.as_str()).collect();
                let widens = is_gain && alike.iter().any(|(_, change)| change.capability != Capability::None);
                lines.push(Line {
                    widens,
                    text: format!("{verb} {}: {cause}", names.join(", ")),
                    place: Some(place.clone()),
                });
            }
        }
        lines.extend(agent.changes.iter().map(|change| self.line(change)));
        lines
    }

    fn line(&self, change: &Change) -> Line {
        let subject = subject(&change.subject);
        let text = match (&change.before, &change.after) {
            (Some(before), Some(after)) if before == after => format!("{subject} `{after}` changed"),
            (Some(before), Some(after)) => format!("{subject}: `{before}` to `{after}`"),
            (Some(value), None) | (None, Some(value)) => format!("{subject} `{value}` {}", change.status()),
            (None, None) => subject.clone(),
        };
        Line { widens: change.widens, text, place: change.span.as_ref().map(|span| self.places.line(span)) }
    }
}

fn tool_cause(cause: ToolCause, is_gain: bool) -> &'static str {
    let (gained, lost) = match cause {
        ToolCause::Granted(Cause::Listed) => ("listed in `tools`", "no longer listed"),
        ToolCause::Granted(Cause::Inherited) => ("inherited, for lack of a list", "no longer inherited"),
        ToolCause::Granted(Cause::Memory) => ("added by `memory`", "no longer added by `memory`"),
        ToolCause::Disallowed => ("no longer in `disallowedTools`", "now in `disallowedTools`"),
        ToolCause::DeniedInSettings => ("no longer denied in settings", "now denied in settings"),
    };
    if is_gain { gained } else { lost }
}

fn subject(subject: &Subject) -> String {
    let name = match subject {
        Subject::Launch => "launches",
        Subject::Model => "model",
        Subject::Memory => "memory",
        Subject::Mode => "permission mode",
        Subject::Hook => "hook",
        Subject::Server => "MCP server",
        Subject::DeniedTool => "denied MCP tool",
        Subject::Plugin => "plugin",
        Subject::DenyRule => "deny rule",
        Subject::PolicyKey(key) => key,
        Subject::Role { patterns, key: None } => return format!("role {patterns}"),
        Subject::Role { patterns, key: Some(key) } => return format!("{key} of role {patterns}"),
        Subject::RoleTakeover { patterns } => return format!("role {patterns} takes over from a narrower one"),
    };
    name.to_owned()
}
