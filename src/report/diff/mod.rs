//! The output of `diff`.

mod json;
mod sections;
mod wording;

use std::io::{self, Write};

use sections::Line;

use super::github::Annotation;
use super::{Places, markdown};
use crate::compare::Comparison;
use crate::finding::Severity;
use crate::text::{code, printable};

pub struct Diff<'a> {
    pub comparison: &'a Comparison,
    pub revision: &'a str,
    pub places: Places<'a>,
}

impl Diff<'_> {
    pub fn write_human(&self, out: &mut dyn Write) -> io::Result<()> {
        for section in self.sections() {
            writeln!(out, "{}", printable(&section.title))?;
            for Line { widens, text, witness, place, .. } in section.lines {
                let place = place.map(|place| format!("  ({place})")).unwrap_or_default();
                writeln!(out, "  {} {}{place}", if widens { '!' } else { '-' }, printable(&text))?;
                witness.iter().try_for_each(|witness| writeln!(out, "      {}", printable(witness)))?;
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
        for section in self.sections() {
            writeln!(out, "\n#### {}\n", markdown::text(&section.title))?;
            for Line { widens, text, witness, place, .. } in section.lines {
                let place = place.map(|place| format!(" ({})", markdown::code(&place))).unwrap_or_default();
                writeln!(out, "- {}{}{place}", if widens { "**Wider:** " } else { "" }, markdown::text(&text))?;
                witness.iter().try_for_each(|witness| writeln!(out, "  - {}", markdown::text(witness)))?;
            }
        }
        Ok(())
    }

    pub fn write_annotations(&self, is_failure: bool, out: &mut dyn Write) -> io::Result<()> {
        for section in self.sections() {
            for line in section.lines.iter().filter(|line| line.is_escalation()) {
                let message =
                    format!("{}\n{}\n{}", section.title, line.text, line.witness.as_deref().unwrap_or_default());
                let annotation = Annotation {
                    severity: if is_failure { Severity::Error } else { Severity::Warning },
                    file: line.file.clone(),
                    range: line.range,
                    title: "lineup-lint (wider privilege)".to_owned(),
                    message: message.trim_end().to_owned(),
                };
                annotation.write(out)?;
            }
        }
        Ok(())
    }

    fn verdict(&self) -> String {
        let (comparison, revision) = (self.comparison, code(self.revision));
        let mut changes = comparison
            .actors()
            .map(|actor| actor.widens())
            .chain(comparison.other_changes().map(|change| change.widens()))
            .peekable();
        match (changes.peek().is_some(), changes.any(|widens| widens)) {
            (_, true) => format!("Privileges have widened since {revision}."),
            _ if comparison.widens() => {
                format!("Privileges may have widened since {revision}: not everything could be read.")
            }
            (true, _) => format!("Nothing has widened since {revision}."),
            (false, _) => format!("No agent's privileges have changed since {revision}."),
        }
    }
}
