//! `diff --format json`

use std::io::{self, Write};

use serde_json::{Value, json};

use super::Diff;
use super::wording::tool_cause;
use crate::capability::Hazard;
use crate::compare::{ActorChange, Change, Comparison, Subject, ToolChange, Witness};
use crate::compare::{Rank, Risk};
use crate::host::permissions::List;
use crate::report::route;
use crate::report::write_pretty;
use crate::text::masked;

impl Diff<'_> {
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let Comparison { agents, skills, plugins, settings, policy, unreadable, stale, outdated } = self.comparison;
        let (deny_rules, settings): (Vec<_>, Vec<_>) =
            settings.iter().partition(|change| change.subject == Subject::Rule(List::Deny));
        let unreadable = unreadable.iter().map(|(path, (error, rank))| {
            self.ranked(json!({"path": self.places.raw(path), "reason": error.to_string()}), Some(rank))
        });
        let sections = self.sections();
        let risk = [Risk::High, Risk::Low].into_iter().find(|risk| self.comparison.fails_on(*risk));
        let report = json!({
            "version": 1,
            "revision": self.revision,
            "escalation": self.comparison.widens(),
            "escalations": sections.iter().flat_map(|section| &section.lines).filter(|line| line.is_escalation()).count(),
            "risk": risk,
            "stale_acceptances": stale.iter().chain(outdated).collect::<Vec<_>>(),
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
        "risk": actor.ranks().map(|rank| rank.risk).max(),
            "tools_gained": actor.tools_gained.iter().map(|gain| self.tool(gain, true)).collect::<Value>(),
            "tools_lost": actor.tools_lost.iter().map(|loss| self.tool(loss, false)).collect::<Value>(),
            "capabilities_gained": actor.capabilities_gained,
            "capabilities_lost": actor.capabilities_lost,
            "changes": self.changes(&actor.changes),
        })
    }

    /// `rank` is `None` for a change that does not widen.
    fn ranked(&self, mut json: Value, rank: Option<&Rank>) -> Value {
        json["risk"] = json!(rank.map(|rank| rank.risk));
        json["accepted"] = rank.is_some_and(|rank| rank.is_accepted).into();
        let openings = rank.iter().flat_map(|rank| &rank.openings).map(|opening| {
            let mut json = json!({"session": opening.session.to_string(), "actor": opening.actor});
            match &opening.hazard {
                Hazard::Outcome(outcome) => json["outcome"] = json!(outcome),
                Hazard::Past(rule) => json["rule"] = json!(masked(&rule.text)),
            }
            route::add_json(&mut json, &opening.evidence, &opening.place, self.places);
            json
        });
        json["opens"] = openings.collect();
        if let Some(opening) = rank.filter(|rank| rank.openings.is_empty()).and_then(|rank| rank.unbounded.as_ref()) {
            json["unbounded"] = crate::rules::wording::routes::explain(&opening.evidence, &opening.place).into();
        }
        json
    }

    fn tool(&self, change: &ToolChange, is_gain: bool) -> Value {
        let json = json!({
            "tool": change.tool,
            "capability": change.capability,
            "cause": tool_cause(change.cause, is_gain),
            "location": self.places.json(Some(&change.span)),
            "witness": change.widening.witness().map(witness),
        });
        self.ranked(json, change.widening.fails().then_some(&change.rank))
    }

    fn changes<'a>(&self, changes: impl IntoIterator<Item = &'a Change>) -> Value {
        let change = |change: &Change| {
            let mut json = json!({
                "subject": change.subject.to_string(),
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
            self.ranked(json, change.widens().then_some(&change.rank))
        };
        changes.into_iter().map(change).collect()
    }
}

fn witness(witness: &Witness) -> Value {
    json!({"call": witness.call, "before": witness.before, "after": witness.after, "actors": witness.actors, "permission_mode": witness.mode})
}
