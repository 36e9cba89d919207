//! `audit --format json`

use std::io::{self, Write};

use serde_json::{Value, json};

use super::AuditReport;
use super::rollout::sentence;
use crate::audit::{Matrix, SessionAudit};
use crate::report::json::terminal_safe;
use crate::report::route;
use crate::rules::wording::Worded;
use crate::source::Span;
use crate::text::masked;

impl AuditReport<'_> {
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        write!(out, "{{\n\"version\": 1")?;
        for (key, value) in self.json().as_object().into_iter().flatten() {
            write!(out, ",\n\"{key}\": {}", terminal_safe(value.to_string()))?;
        }
        if let Some(matrix) = &self.audited.matrix {
            self.write_matrix_json(matrix, out)?;
        }
        writeln!(out, "\n}}")
    }

    /// Every key but those of the matrix.
    pub(super) fn json(&self) -> Value {
        let audit = &self.audited.audit;
        let risks = audit.risks.iter().map(|(rule, risk)| {
            let causes: Value = risk.causes.iter().map(|cause| self.located(&cause.message, &cause.span)).collect();
            json!({"level": risk.level, "rule": rule.id, "message": risk.title, "detail": risk.detail, "sessions": risk.sessions, "help": risk.remedy, "causes": causes})
        });
        let running = audit.runs_by_itself.iter().map(|item| {
            json!({
                "kind": item.kind,
                "name": item.name,
                "command": item.command,
                "location": self.places.json(Some(&item.span)),
                "remote_code": item.remote_code.as_ref().map(|remote| remote.value.what()),
                "is_read": !item.is_unread,
                "runs_on_open": item.runs_on_open,
                "hosts": item.hosts,
            })
        });
        let waived = audit.waived.iter().map(|waived| {
            let mut entry = self.located(&waived.finding.message, &waived.finding.span);
            (entry["rule"], entry["reason"]) = (waived.finding.rule.id.into(), waived.reason.as_str().into());
            entry
        });
        let unread =
            audit.unread.iter().map(|(path, why)| json!({"path": self.places.raw(path), "reason": why.what()}));
        let mut all = json!({
            "about": self.audited.about,
            "risks": risks.collect::<Value>(),
            "waived": waived.collect::<Value>(),
            "runs_by_itself": running.collect::<Value>(),
            "unreadable": unread.collect::<Value>(),
            "unfollowed": audit.unfollowed.iter().map(|name| self.located(&name.value, &name.span)).collect::<Value>(),
        });
        if let Some(rollout) = &self.audited.rollout {
            let entries = rollout.iter().map(|item| {
                let mut entry = self.located(&sentence(item), &item.span);
                entry["effect"] = json!(item.effect);
                entry
            });
            all["rollout"] = entries.collect();
        }
        all
    }

    fn located(&self, message: &str, span: &Span) -> Value {
        let span = span.file.real_path().and(Some(span));
        json!({"message": message, "path": span.map(|span| self.places.raw(span.path())), "start": span.map(Span::start), "end": span.map(Span::end)})
    }

    fn write_matrix_json(&self, matrix: &Matrix, out: &mut dyn Write) -> io::Result<()> {
        let deny_rules = matrix.deny_rules.iter().map(|(rule, reach)| {
            let mut entry = json!({"rule": masked(&rule.text)});
            route::add_json(&mut entry, reach, &matrix.place, self.places);
            entry
        });
        writeln!(
            out,
            ",\n\"deny_rules\": {},\n\"sessions\": [",
            terminal_safe(deny_rules.collect::<Value>().to_string())
        )?;
        for (at, session) in matrix.sessions.iter().enumerate() {
            self.write_session(session, matrix, out)?;
            writeln!(out, "{}", if at + 1 < matrix.sessions.len() { "," } else { "" })?;
        }
        write!(out, "]")
    }

    /// One line for each actor, so that a thousand alike cost little more than one.
    fn write_session(&self, session: &SessionAudit, matrix: &Matrix, out: &mut dyn Write) -> io::Result<()> {
        let started_by = session.started_by.map(|who| format!(" \"started_by\": {},", json!(who))).unwrap_or_default();
        write!(
            out,
            "{{\"id\": {},{started_by} \"actors\": [",
            terminal_safe(json!(session.id.to_string()).to_string())
        )?;
        let mut separator = "";
        for (names, outcomes) in &session.groups {
            let mut object = json!({});
            for (outcome, reach) in outcomes {
                route::add_json(&mut object[outcome.to_string()], reach, &matrix.place, self.places);
            }
            let text = terminal_safe(object.to_string());
            for name in names {
                let name = terminal_safe(json!(name).to_string());
                write!(out, "{}\n{{\"id\": {name}, \"outcomes\": {text}}}", std::mem::replace(&mut separator, ","))?;
            }
        }
        write!(out, "\n]}}")
    }
}
