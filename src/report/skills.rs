//! The output of `skills`.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;

use serde_json::{Value, json};

use super::explanation::{self, Fact};
use super::{Places, write_pretty, write_table};
use crate::host::permissions::{Actor, RuleSet};
use crate::host::{CATALOG, Offered, Session, Skill};
use crate::rules::wording::Worded;
use crate::text::{count, masked, printable, shortened};

pub struct Skills<'a> {
    pub session: &'a Session,
    pub skills: Vec<&'a Skill>,
    pub places: Places<'a>,
}

impl Skills<'_> {
    pub fn write_table(&self, out: &mut dyn Write) -> io::Result<()> {
        let session = self.session;
        let rows = self.skills.iter().map(|skill| {
            let started_by = match (skill.is_user_invocable(), skill.person_only.is_none()) {
                _ if !session.skill_runs(skill) => "aborts",
                (true, true) => "anyone",
                (true, false) => "person",
                (false, true) => "model",
                (false, false) => "nobody",
            };
            let fork = session.fork_of(skill).map_or("-", |agent| &agent.id);
            let grants = Some(working(&skill.grants).join(", ")).filter(|grants| !grants.is_empty());
            let grants = shortened(grants.as_deref().unwrap_or("-"), 40).into_owned();
            vec![
                format!("/{}", session.skill_id(skill)),
                skill.scope().to_string(),
                started_by.into(),
                fork.into(),
                session.skill_model(skill),
                grants,
            ]
        });
        let header = ["SKILL", "SCOPE", "STARTED BY", "FORKS TO", "MODEL", "PRE-APPROVES"].map(str::to_owned).to_vec();
        match self.skills.is_empty() {
            true => writeln!(out, "No file here is a skill or a command.")?,
            false => write_table("", &std::iter::once(header).chain(rows).collect::<Vec<_>>(), out)?,
        }
        let skipped: Vec<_> = self.skipped().map(|(path, reason)| vec![self.places.path(path), reason]).collect();
        if !skipped.is_empty() {
            writeln!(out, "\nClaude Code skips {}:", count(skipped.len(), "file"))?;
            write_table("  ", &skipped, out)?;
        }
        Ok(())
    }

    pub fn write_details(&self, out: &mut dyn Write) -> io::Result<()> {
        self.skills.iter().try_for_each(|skill| {
            let (id, path) = (printable(self.session.skill_id(skill)), self.places.path(&skill.file.path));
            writeln!(out, "Skill /{id} ({}, {path})\n", skill.scope())?;
            write_table("", &Fact::rows(&explanation::of_skill(skill, self.session), self.places), out)
        })
    }

    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let skipped: Vec<_> =
            self.skipped().map(|(path, reason)| json!({"path": self.places.raw(path), "reason": reason})).collect();
        let skills: Vec<_> = self.skills.iter().map(|skill| self.json(skill)).collect();
        write_pretty(&json!({"version": 1, "skills": skills, "skipped": skipped}), out)
    }

    fn json(&self, skill: &Skill) -> Value {
        let session = self.session;
        let agent = Actor::skill(session, skill).agent;
        let tools: BTreeSet<&str> = match &agent {
            Some(agent) => agent.tools.granted.keys().copied().collect(),
            None => {
                let offered = CATALOG
                    .tools
                    .iter()
                    .filter(|(_, tool)| matches!(tool.offered, Offered::Always | Offered::MainAgent));
                offered
                    .map(|(name, _)| name.as_str())
                    .filter(|name| session.settings.denial_of_tool(name).is_none())
                    .collect()
            }
        };
        json!({
            "id": session.skill_id(skill),
            "kind": skill.kind.to_string(),
            "scope": skill.scope(),
            "path": self.places.raw(&skill.file.path),
            "user_invocable": skill.is_user_invocable(),
            "model_invocable": skill.person_only.is_none(),
            "runs": session.skill_runs(skill),
            "forks": skill.fork.is_some(),
            "agent": session.fork_of(skill).map(|agent| &agent.id),
            "model": session.skill_model(skill),
            "tools": tools,
            "inherits_tools": agent.is_none_or(|agent| agent.tools.inherited_at.is_some()),
            "grants": working(&skill.grants),
            "denials": working(&skill.denials),
        })
    }

    fn skipped(&self) -> impl Iterator<Item = (&Path, String)> {
        self.session.skill_folders.iter().flat_map(|folder| {
            let shadowed = folder.skills.iter().filter_map(|skill| {
                let winner = self.session.skill(&skill.name).filter(|winner| !std::ptr::eq(*winner, skill))?;
                Some((skill.file.path.as_path(), format!("the {} {} of that name wins", winner.scope(), winner.kind)))
            });
            folder.strays.iter().map(|stray| (stray.path.as_path(), stray.reason.what())).chain(shadowed)
        })
    }
}

/// The rules that do something, masked.
fn working(rules: &RuleSet) -> Vec<String> {
    rules.iter().filter(|rule| rule.flaw().is_none()).map(|rule| masked(&rule.text).into_owned()).collect()
}
