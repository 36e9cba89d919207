//! The output of `diff`.

mod json;
mod sections;
mod wording;

use std::io::{self, Write};

use sections::ChangeLine;
use sections::{Section, Tier};

use super::github::Annotation;
use super::{Places, markdown};
use crate::compare::Comparison;
use crate::compare::Risk;
use crate::finding::Severity;
use crate::text::all_of;
use crate::text::{code, printable};

pub struct Diff<'a> {
    pub comparison: &'a Comparison,
    pub revision: &'a str,
    pub places: Places<'a>,
}

impl Diff<'_> {
    pub fn write_human(&self, out: &mut dyn Write) -> io::Result<()> {
        let sections = self.sections();
        writeln!(out, "{}", self.verdict(&sections))?;
        for (title, lines) in high_items(&sections) {
            writeln!(out, "\nHigh risk: {}", printable(title))?;
            for ChangeLine { text, witness, details, place, .. } in lines {
                writeln!(
                    out,
                    "  ! {}{}",
                    printable(text),
                    place.as_ref().map(|place| format!("  ({place})")).unwrap_or_default()
                )?;
                witness.iter().chain(details).try_for_each(|detail| writeln!(out, "      {}", printable(detail)))?;
            }
        }
        for (heading, mark, lines) in self.lesser_items(&sections) {
            writeln!(out, "\n{heading}")?;
            lines.iter().try_for_each(|line| writeln!(out, "  {mark} {}", printable(line)))?;
        }
        self.way_out(&sections).iter().try_for_each(|way_out| writeln!(out, "\n{}", printable(way_out)))
    }

    /// What to do, if something widens that nobody has accepted.
    fn way_out(&self, sections: &[Section]) -> Option<&'static str> {
        let mut lines = sections.iter().flat_map(|section| &section.lines);
        lines.any(|line| line.is_escalation() && !line.is_accepted).then_some(
            "Undo what was not meant. Record the rest with `--accept FILE`, and pass it with `--accepted FILE`.",
        )
    }

    pub fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        let sections = self.sections();
        writeln!(out, "### Agent privileges\n\n{}", markdown::text(&self.verdict(&sections)))?;
        for (title, lines) in high_items(&sections) {
            writeln!(out, "\n#### {}\n", markdown::text(title))?;
            for ChangeLine { text, witness, details, place, .. } in lines {
                let place = place.as_ref().map(|place| format!(" ({})", markdown::code(place))).unwrap_or_default();
                writeln!(out, "- **High risk:** {}{place}", markdown::text(text))?;
                witness.iter().chain(details).try_for_each(|detail| writeln!(out, "  - {}", markdown::text(detail)))?;
            }
        }
        for (heading, _, lines) in self.lesser_items(&sections) {
            writeln!(out, "\n<details><summary>{heading} ({})</summary>\n", lines.len())?;
            lines.iter().try_for_each(|line| writeln!(out, "- {}", markdown::text(line)))?;
            writeln!(out, "\n</details>")?;
        }
        self.way_out(&sections).iter().try_for_each(|way_out| writeln!(out, "\n{}", markdown::text(way_out)))
    }

    /// Each heading with its mark, and one line for each item.
    fn lesser_items(&self, sections: &[Section]) -> Vec<(&'static str, char, Vec<String>)> {
        let of_tier = |tier| -> Vec<_> {
            let mut lines = Vec::new();
            for Section { title, lines: all } in sections {
                lines.extend((all.is_empty() && tier == Tier::Harmless).then(|| title.clone()));
                for line in
                    all.iter().filter(|line| line.tier() == tier && (tier == Tier::Harmless || line.is_escalation()))
                {
                    let witness = line.witness.as_ref().map(|witness| format!("; {witness}")).unwrap_or_default();
                    let place = line.place.as_ref().map(|place| format!("  ({place})")).unwrap_or_default();
                    let doubt = line
                        .details
                        .iter()
                        .find(|detail| detail.starts_with("could not be bounded"))
                        .map(|doubt| format!("; {doubt}"));
                    lines.push(format!("{title}: {}{witness}{}{place}", line.text, doubt.unwrap_or_default()));
                }
            }
            lines
        };
        let describe = |entry: &crate::compare::Acceptance| {
            let value = entry
                .after
                .as_ref()
                .or(entry.before.as_ref())
                .map(|value| format!(" {}", code(value)))
                .unwrap_or_default();
            format!("{}: {}{value}", code(&entry.file), entry.subject)
        };
        let [stale, outdated] =
            [&self.comparison.stale, &self.comparison.outdated].map(|entries| entries.iter().map(describe).collect());
        let mut parts = vec![
            ("Low risk", '+', of_tier(Tier::Low)),
            ("Accepted", '=', of_tier(Tier::Accepted)),
            ("Allows nothing new", '-', of_tier(Tier::Harmless)),
            ("Acceptances that match nothing now, and that the next --accept drops", '?', stale),
            (
                "Acceptances that may be for another text, so review these and accept them again with --accept",
                '?',
                outdated,
            ),
        ];
        parts.retain(|(.., lines)| !lines.is_empty());
        parts
    }

    /// A widening is an error if it fails the run.
    pub fn write_annotations(&self, fails_on: Option<Risk>, out: &mut dyn Write) -> io::Result<()> {
        let sections = self.sections();
        for (section, tier) in
            [Tier::High, Tier::Low].into_iter().flat_map(|tier| sections.iter().map(move |section| (section, tier)))
        {
            for line in section.lines.iter().filter(|line| line.is_escalation() && line.tier() == tier) {
                let parts = [&section.title, &line.text].into_iter().chain(&line.witness).chain(&line.details);
                let message = parts.map(String::as_str).collect::<Vec<_>>().join("\n");
                let annotation = Annotation {
                    severity: match fails_on {
                        Some(least) if line.risk >= least => Severity::Error,
                        Some(_) => Severity::Note,
                        None => Severity::Warning,
                    },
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

    fn verdict(&self, sections: &[Section]) -> String {
        let (comparison, revision) = (self.comparison, code(self.revision));
        let number = |tier| {
            sections
                .iter()
                .flat_map(|section| &section.lines)
                .filter(|line| line.is_escalation() && line.tier() == tier)
                .count()
        };
        let tiers = [(Tier::High, "of high risk"), (Tier::Low, "of low risk"), (Tier::Accepted, "accepted")];
        let counts = all_of(
            tiers
                .into_iter()
                .filter(|(tier, _)| number(*tier) > 0)
                .map(|(tier, name)| format!("{} {name}", number(tier))),
        );
        let mut changes = comparison
            .actors()
            .map(|actor| actor.widens())
            .chain(comparison.other_changes().map(|change| change.widens()))
            .peekable();
        match (changes.peek().is_some(), changes.any(|widens| widens)) {
            (_, true) => format!("Privileges have widened since {revision}: {counts}."),
            _ if comparison.widens() => {
                format!("Privileges may have widened since {revision}: not everything could be read.")
            }
            (true, _) => format!("Nothing has widened since {revision}."),
            (false, _) => format!("No agent's privileges have changed since {revision}."),
        }
    }
}

fn high_items(sections: &[Section]) -> impl Iterator<Item = (&str, Vec<&ChangeLine>)> {
    let items = sections.iter().map(|section| {
        (section.title.as_str(), Vec::from_iter(section.lines.iter().filter(|line| line.tier() == Tier::High)))
    });
    items.filter(|(_, lines)| !lines.is_empty())
}
