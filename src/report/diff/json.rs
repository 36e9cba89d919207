//! `diff --format json`

use std::io::{self, Write};

use serde_json::{Value, json};

use super::Diff;
use super::wording::{subject, tool_cause};
use crate::compare::{ActorChange, Change, Comparison, Subject, ToolChange, Witness};
use crate::host::permissions::List;
use crate::report::write_pretty;

impl Diff<'_> {
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let Comparison { agents, skills, plugins, settings, policy, unreadable } = self.comparison;
        let (deny_rules, settings): (Vec<_>, Vec<_>) =
            settings.iter().partition(|change| change.subject == Subject::Rule(List::Deny));
        let unreadable =
            unreadable.iter().map(|(path, error)| json!({"path": self.places.raw(path), "reason": error.to_string()}));
        let sections = self.sections();
        let report = json!({
            "version": 1,
            "revision": self.revision,
            "escalation": self.comparison.widens(),
            "escalations": sections.iter().flat_map(|section| &section.lines).filter(|line| line.is_escalation()).count(),
            "agents": agents.iter().map(|agent| self.actor(agent)).collect::<Value>(),
            "skills": skills.iter().map(|skill| self.actor(skill)).collect::<Value>(),
            "plugins": self.changes(plugins),
            "deny_rules": self.changes(deny_rules),
            "settings": self.changes(settings),
            "policy": self.changes(policy),
            "unreadable": unreadable.collect::<Value>(),
        });
        write_pretty(&report, out)
    }

    fn actor(&self, actor: &ActorChange) -> Value {
        json!({
            "id": actor.id,
            "project": actor.project.as_ref().map(|project| self.places.raw(project)),
            "path": actor.path.as_ref().map(|path| self.places.raw(path)),
            "status": actor.status,
            "escalation": actor.widens(),
            "tools_gained": actor.tools_gained.iter().map(|gain| self.tool(gain, true)).collect::<Value>(),
            "tools_lost": actor.tools_lost.iter().map(|loss| self.tool(loss, false)).collect::<Value>(),
            "capabilities_gained": actor.capabilities_gained,
            "capabilities_lost": actor.capabilities_lost,
            "changes": self.changes(&actor.changes),
        })
    }

    fn tool(&self, change: &ToolChange, is_gain: bool) -> Value {
        json!({
            "tool": change.tool,
            "capability": change.capability,
            "cause": tool_cause(change.cause, is_gain),
            "location": self.places.json(Some(&change.span)),
            "witness": change.widening.witness().map(witness),
        })
    }

    fn changes<'a>(&self, changes: impl IntoIterator<Item = &'a Change>) -> Value {
        let change = |change: &Change| {
            let mut json = json!({
                "subject": subject(&change.subject),
                "status": change.status(),
                "before": change.before,
                "after": change.after,
                "location": self.places.json(change.span.as_ref()),
                "escalation": change.widens(),
                "certain": change.is_certain(),
                "witness": change.widening.witness().map(witness),
            });
            if let Some(id) = &change.session {
                json["session"] = id.to_string().into();
            }
            json
        };
        changes.into_iter().map(change).collect()
    }
}

fn witness(witness: &Witness) -> Value {
    json!({"call": witness.call, "before": witness.before, "after": witness.after, "actors": witness.actors, "permission_mode": witness.mode})
}
