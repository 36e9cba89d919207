//! The output of `audit`.

mod page;

use std::io::{self, Write};

use serde_json::{Value, json};

use super::{Places, route};
use crate::audit::{Audit, SessionAudit, Unread};
use crate::host::permissions::Place;
use crate::rules::wording::Worded;
use crate::text::masked;

pub struct AuditReport<'a> {
    pub audit: &'a Audit,
    pub place: &'a Place,
    pub places: Places<'a>,
}

impl Worded for Unread {
    fn what(&self) -> String {
        match self {
            Self::Dropped => "Claude Code drops it whole, rules and all; `lineup-lint check` says why".to_owned(),
            Self::Gap(error) => error.to_string(),
        }
    }
}

impl AuditReport<'_> {
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let Audit { sessions, deny_rules, runs_by_itself, unread } = self.audit;
        let deny_rules = deny_rules.iter().map(|(rule, reach)| {
            let mut entry = json!({"rule": masked(&rule.text)});
            route::add_json(&mut entry, reach, self.place, self.places);
            entry
        });
        let running = runs_by_itself.iter().map(|item| {
            json!({
                "kind": item.kind,
                "name": item.name,
                "command": item.command,
                "location": self.places.json(Some(&item.span)),
                "remote_code": item.remote_code.as_ref().map(Worded::what),
                "is_read": !item.is_unread,
            })
        });
        let unread = unread.iter().map(|(path, why)| json!({"path": self.places.raw(path), "reason": why.what()}));
        // One line for each actor, so that a thousand alike cost little more than one.
        writeln!(out, "{{\n\"version\": 1,\n\"sessions\": [")?;
        for (at, session) in sessions.iter().enumerate() {
            self.write_session(session, out)?;
            writeln!(out, "{}", if at + 1 < sessions.len() { "," } else { "" })?;
        }
        write!(out, "]")?;
        for (key, items) in [
            ("deny_rules", deny_rules.collect::<Value>()),
            ("runs_by_itself", running.collect()),
            ("unreadable", unread.collect()),
        ] {
            write!(out, ",\n\"{key}\": {items}")?;
        }
        writeln!(out, "\n}}")
    }

    fn write_session(&self, session: &SessionAudit, out: &mut dyn Write) -> io::Result<()> {
        let started_by = session.started_by.map(|who| format!(" \"started_by\": {},", json!(who))).unwrap_or_default();
        write!(out, "{{\"id\": {},{started_by} \"actors\": [", json!(session.id.to_string()))?;
        let mut separator = "";
        for (names, outcomes) in &session.groups {
            let mut object = json!({});
            for (outcome, reach) in outcomes {
                route::add_json(&mut object[outcome.to_string()], reach, self.place, self.places);
            }
            let text = object.to_string();
            for name in names {
                write!(
                    out,
                    "{}\n{{\"id\": {}, \"outcomes\": {text}}}",
                    std::mem::replace(&mut separator, ","),
                    json!(name)
                )?;
            }
        }
        write!(out, "\n]}}")
    }
}
