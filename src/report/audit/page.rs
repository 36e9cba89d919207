//! `audit` for a terminal and as Markdown.

use std::io::{self, Write};

use super::AuditReport;
use crate::audit::Startup;
use crate::capability::{Level, Outcome, Reach};
use crate::groups::grouped;
use crate::host::AutorunKind;
use crate::host::workflows::StartedBy;
use crate::report::{markdown, write_table};
use crate::rules::wording::{Worded, routes};
use crate::text::{all_of, code, command, count, printable, shortened};

/// A terminal shows so many rows of a session, and so many items of a list.
const MOST_ROWS: usize = 8;
const NAME_WIDTH: usize = 34;

struct Row {
    session: String,
    actors: Vec<String>,
    cells: Vec<String>,
    remark: &'static str,
}

/// The causes of what is open or unknown, each told once.
#[derive(Default)]
struct Notes(Vec<(String, String)>);

impl AuditReport<'_> {
    pub fn write_human(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut notes = Notes::default();
        let mut table = vec![["", ""].map(str::to_owned).into_iter().chain(headings()).collect::<Vec<_>>()];
        for row in self.rows(MOST_ROWS, &mut notes) {
            let names = match &row.actors[..] {
                [first, rest @ ..] if row.actors.join(", ").len() > NAME_WIDTH && !rest.is_empty() => {
                    format!("{} and {} more", shortened(first, NAME_WIDTH - 12), rest.len())
                }
                names => names.join(", "),
            };
            table.push([row.session, names].into_iter().chain(row.cells).chain([row.remark.to_owned()]).collect());
        }
        let sections = self.sections(MOST_ROWS, &mut notes);
        write_table("", &table, out)?;
        for (heading, lines) in sections {
            writeln!(out, "\n{}", printable(&heading))?;
            lines.iter().try_for_each(|line| writeln!(out, "  - {}", printable(line)))?;
        }
        writeln!(out)?;
        (1..).zip(&notes.0).try_for_each(|(number, (_, note))| writeln!(out, "{} {}", raised(number), printable(note)))
    }

    pub fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut notes = Notes::default();
        writeln!(out, "### What can happen with nobody's approval\n")?;
        writeln!(
            out,
            "| session | actors | {} |\n|---|---|{}",
            headings().collect::<Vec<_>>().join(" | "),
            "---|".repeat(Outcome::ALL.len())
        )?;
        for row in self.rows(usize::MAX, &mut notes) {
            let session = if row.session.is_empty() {
                String::new()
            } else {
                format!("{} {}", markdown::code(&row.session), row.remark)
            };
            let actors = markdown::text(&all_of(row.actors.iter().map(|name| code(name))));
            writeln!(
                out,
                "| {} | {actors} | {} |",
                session.trim_end(),
                row.cells.join(" | ").replace("open", "**open**")
            )?;
        }
        for (heading, lines) in self.sections(usize::MAX, &mut notes) {
            writeln!(out, "\n{}\n", markdown::text(&heading))?;
            lines.iter().try_for_each(|line| writeln!(out, "- {}", markdown::text(line)))?;
        }
        (1..)
            .zip(&notes.0)
            .try_for_each(|(number, (_, note))| writeln!(out, "\n{} {}", raised(number), markdown::text(note)))
    }

    /// Actors with the same answers share a row. After the main session's come those that can do most.
    fn rows(&self, most: usize, notes: &mut Notes) -> Vec<Row> {
        let mut rows = Vec::new();
        for session in &self.audit.sessions {
            let levels =
                |outcomes: &[(Outcome, Reach)]| outcomes.iter().map(|(_, reach)| reach.level()).collect::<Vec<_>>();
            let mut alike = grouped(&session.groups, |(_, outcomes)| levels(outcomes));
            let is_main = |members: &[&(Vec<String>, _)]| members[0].0[0] == "main";
            alike.sort_by_key(|(levels, members)| (!is_main(members), std::cmp::Reverse(levels.clone())));
            for (at, (_, members)) in alike.iter().enumerate().take(most) {
                let remark = match session.started_by {
                    Some(StartedBy::Anyone) if at == 0 => "anyone can start it",
                    Some(StartedBy::Named) if at == 0 => "some without write access can start it",
                    _ => "",
                };
                let mut actors: Vec<_> = members.iter().flat_map(|(names, _)| names.clone()).collect();
                actors.sort_by_key(|name| crate::host::CATALOG.built_ins.contains_key(name));
                rows.push(Row {
                    session: if at == 0 { session.id.to_string() } else { String::new() },
                    actors,
                    cells: members[0]
                        .1
                        .iter()
                        .map(|(_, reach)| format!("{}{}", reach.level(), self.mark(reach, notes)))
                        .collect(),
                    remark,
                });
            }
            if alike.len() > most {
                let actors = vec![format!("{} more rows: see --format markdown", alike.len() - most)];
                rows.push(Row { session: String::new(), actors, cells: Vec::new(), remark: "" });
            }
        }
        rows
    }

    /// The number of a cause's note. Routes that start from one line share a note.
    fn mark(&self, reach: &Reach, notes: &mut Notes) -> String {
        if reach.level() == Level::Closed {
            return String::new();
        }
        let (text, place) =
            (routes::explain(reach, self.place), reach.span().map(|span| (self.places.line(span), span.range.start)));
        let key = match (&place, reach.steps().last()) {
            (Some(place), Some(_)) => format!("{place:?}"),
            (None, Some(step)) => format!("{} {}", step.tool, routes::why(step)),
            (_, None) => text.clone(),
        };
        let at = notes.0.iter().position(|(known, _)| *known == key).unwrap_or_else(|| {
            notes.0.push((key, place.map_or(text.clone(), |(line, _)| format!("{text} ({line})"))));
            notes.0.len() - 1
        });
        format!(" {}", raised(at + 1))
    }

    fn sections(&self, most: usize, notes: &mut Notes) -> Vec<(String, Vec<String>)> {
        let unread =
            self.audit.unread.iter().map(|(path, why)| format!("{}: {}", code(&self.places.raw(path)), why.what()));
        let plugins = self.audit.runs_by_itself.iter().filter(|item| item.is_unread);
        let plugins = all_of(plugins.map(|item| code(&item.name)));
        let plugins = (!plugins.is_empty()).then(|| format!("{plugins}: enabled, but not installed here"));
        let unread: Vec<_> = unread.chain(plugins).collect();
        let mut sections = vec![self.deny_rules(notes), self.startups(most)];
        sections.extend((!unread.is_empty()).then(|| ("Not read, so not counted above:".to_owned(), unread)));
        sections
    }

    fn deny_rules(&self, notes: &mut Notes) -> (String, Vec<String>) {
        let rules = &self.audit.deny_rules;
        let number = |level| rules.iter().filter(|(_, reach)| reach.level() == level).count();
        let [held, open, unknown] = [Level::Closed, Level::Open, Level::Unknown].map(number);
        let marked = rules.iter().map(|(rule, reach)| (rule, (reach.level(), self.mark(reach, notes))));
        let mut groups = grouped(marked, |(_, key)| key.clone());
        groups.sort_by_key(|((level, _), _)| std::cmp::Reverse(*level));
        let lines = groups.iter().map(|((level, mark), members)| {
            let verb = match level {
                Level::Open => "got round",
                Level::Unknown => "unknown",
                Level::Closed => "holding",
            };
            format!("{verb}{mark}: {}", all_of(members.iter().map(|(rule, _)| command(&rule.text))))
        });
        match rules.len() {
            0 => ("Deny rules: none".to_owned(), Vec::new()),
            _ => (
                format!("Deny rules, in the terminal: {held} holding, {open} got round, {unknown} unknown"),
                lines.collect(),
            ),
        }
    }

    /// Those that fetch code come first.
    fn startups(&self, most: usize) -> (String, Vec<String>) {
        let all = &self.audit.runs_by_itself;
        let counts =
            grouped(all, |item| item.kind.to_string()).into_iter().map(|(kind, members)| count(members.len(), &kind));
        let heading = format!("Runs by itself: {}", if all.is_empty() { "nothing".to_owned() } else { all_of(counts) });
        let commands = all.iter().filter(|item| item.kind != AutorunKind::Plugin);
        let mut alike = grouped(commands, |item| (item.kind.to_string(), item.command.clone()));
        alike.sort_by_key(|(_, members)| members[0].remote_code.is_none());
        let line = |members: &Vec<&Startup>| {
            let item = members[0];
            let names = if members.len() > 2 {
                format!("{} and {} more", code(&item.name), members.len() - 1)
            } else {
                all_of(members.iter().map(|item| code(&item.name)))
            };
            let runs = if item.command.is_empty() {
                String::new()
            } else {
                format!(": {}", code(&shortened(&item.command, 70)))
            };
            let remote = item.remote_code.as_ref().map(|remote| format!("; {}", remote.what())).unwrap_or_default();
            format!("{} {names}{runs}{remote}", item.kind)
        };
        let mut lines: Vec<_> = alike.iter().take(most).map(|(_, members)| line(members)).collect();
        lines.extend((alike.len() > most).then(|| format!("{} more: see --format markdown", alike.len() - most)));
        (heading, lines)
    }
}

fn headings() -> impl Iterator<Item = String> {
    Outcome::ALL.iter().map(|outcome| outcome.to_string().replace('-', " "))
}

fn raised(number: usize) -> String {
    let digits = number.to_string();
    digits.bytes().filter_map(|digit| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(usize::from(digit - b'0'))).collect()
}
