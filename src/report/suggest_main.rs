//! The output of `suggest main`.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::{write_pretty, write_table};
use crate::rules::wording::Worded;
use crate::suggest::{Candidate, MainSuggestion};
use crate::text::{all_of, count};

const MOST_WITHHELD: usize = 10;

impl MainSuggestion {
    pub fn write_human(&self, is_written: bool, out: &mut dyn Write) -> io::Result<()> {
        let (sessions, prompts) = (count(self.sessions, "session"), count(self.prompts, "prompt"));
        match (self.sessions, self.prompts, self.proposed.len()) {
            (0, ..) => writeln!(out, "Nothing to propose: Claude Code has recorded no session in this folder.")?,
            (_, 0, _) => writeln!(out, "Nothing to propose: with today's settings, no call of {sessions} would ask.")?,
            (_, _, 0) => writeln!(out, "No safe rule would have spared more than one of the {prompts} in {sessions}.")?,
            (_, _, rules) => writeln!(
                out,
                "{} would have spared {} of the {prompts} in {sessions}:\n",
                count(rules, "rule"),
                self.spared
            )?,
        }
        let row = |candidate: &Candidate| vec![count(candidate.prompts, "prompt"), candidate.rule.clone()];
        write_table("  ", &self.proposed.iter().map(row).collect::<Vec<_>>(), out)?;
        if !self.withheld.is_empty() {
            writeln!(out, "\nThese ask often too, but no safe rule covers them:\n")?;
            let rows = self
                .withheld
                .iter()
                .take(MOST_WITHHELD)
                .map(|candidate| [row(candidate), vec![danger(candidate)]].concat());
            write_table("  ", &rows.collect::<Vec<_>>(), out)?;
            writeln!(out, "\n`lineup-lint can main 'COMMAND'` gives the narrowest rule for one whole command.")?;
        }
        if self.passed_over > 0 {
            writeln!(out, "\nPassed over {} that could not be read.", count(self.passed_over, "row"))?;
        }
        if !self.proposed.is_empty() && !is_written {
            writeln!(out, "\nAdd --write to put the proposed rules in .claude/settings.local.json.")?;
        }
        Ok(())
    }

    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let rows = |all: &[Candidate]| -> Value {
            all.iter().map(|one| json!({"rule": one.rule, "prompts": one.prompts, "opens": one.opens})).collect()
        };
        let Self { sessions, prompts, passed_over, spared, .. } = self;
        let main = json!({"sessions": sessions, "prompts": prompts, "spared": spared, "passed_over": passed_over, "rules": rows(&self.proposed), "withheld": rows(&self.withheld)});
        write_pretty(&json!({"version": 1, "suggestions": [], "main": main}), out)
    }
}

fn danger(candidate: &Candidate) -> String {
    match all_of(candidate.opens.iter().map(Worded::what)) {
        powers if powers.is_empty() => "its effect is hard to undo".to_owned(),
        powers => format!("could let Claude {powers}"),
    }
}
