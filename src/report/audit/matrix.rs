//! `audit --matrix`: a table of outcomes by session and actor, for a terminal and as Markdown.

use std::io::{self, Write};

use super::AuditReport;
use super::page::startup_line;
use crate::audit::Matrix;
use crate::capability::{Level, Outcome, Reach};
use crate::groups::grouped;
use crate::host::workflows::StartedBy;
use crate::report::{Places, markdown, write_table};
use crate::rules::wording::{Worded, routes};
use crate::text::{all_of, code, command, printable, shortened};

const LEGEND: [&str; 5] = [
    "open: there are calls that do this with no prompt, and `can --any-route` shows them.",
    "unknown: no such calls were found, but they could not be ruled out.",
    "closed: nothing that runs without a prompt can do this.",
    "any code means outside the sandbox; own limits are the settings, hooks and agent files that hold Claude back.",
    "credentials are files such as ~/.netrc, and in a workflow its token and its secrets.",
];
/// A terminal shows so many rows of a session.
const MOST_ROWS: usize = 8;
const NAME_WIDTH: usize = 34;

struct MatrixRow {
    session: String,
    actors: Vec<String>,
    cells: Vec<String>,
    remark: &'static str,
}

/// The causes of what is open or unknown, each told once.
#[derive(Default)]
struct Notes(Vec<(String, String)>);

/// A report that has its matrix.
struct Table<'a> {
    report: &'a AuditReport<'a>,
    matrix: &'a Matrix,
    places: Places<'a>,
}

impl AuditReport<'_> {
    pub fn write_matrix(&self, out: &mut dyn Write) -> io::Result<()> {
        self.table().map_or(Ok(()), |table| table.write_human(out))
    }

    pub fn write_markdown_matrix(&self, out: &mut dyn Write) -> io::Result<()> {
        self.table().map_or(Ok(()), |table| table.write_markdown(out))
    }

    fn table(&self) -> Option<Table<'_>> {
        Some(Table { report: self, matrix: self.audited.matrix.as_ref()?, places: self.places })
    }
}

impl Table<'_> {
    fn write_human(&self, out: &mut dyn Write) -> io::Result<()> {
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
        let sections = self.sections(&mut notes);
        write_table("", &table, out)?;
        writeln!(out, "\n{}", LEGEND.join("\n"))?;
        for (heading, lines) in sections {
            writeln!(out, "\n{}", printable(&heading))?;
            lines.iter().try_for_each(|line| writeln!(out, "  - {}", printable(line)))?;
        }
        writeln!(out)?;
        (1..).zip(&notes.0).try_for_each(|(number, (_, note))| writeln!(out, "{} {}", raised(number), printable(note)))
    }

    fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut notes = Notes::default();
        writeln!(out, "\n### By session and agent\n\n{}\n", markdown::text(&LEGEND.join(" ")))?;
        writeln!(
            out,
            "| session | who | {} |\n|---|---|{}",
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
        for (heading, lines) in self.sections(&mut notes) {
            writeln!(out, "\n{}\n", markdown::text(&heading))?;
            lines.iter().try_for_each(|line| writeln!(out, "- {}", markdown::text(line)))?;
        }
        (1..)
            .zip(&notes.0)
            .try_for_each(|(number, (_, note))| writeln!(out, "\n{} {}", raised(number), markdown::text(note)))
    }

    /// Actors with the same answers share a row. After the main session's come those that can do most.
    fn rows(&self, most: usize, notes: &mut Notes) -> Vec<MatrixRow> {
        let mut rows = Vec::new();
        for session in &self.matrix.sessions {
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
                rows.push(MatrixRow {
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
                let actors = vec![format!("{} more rows: see --matrix --format markdown", alike.len() - most)];
                rows.push(MatrixRow { session: String::new(), actors, cells: Vec::new(), remark: "" });
            }
        }
        rows
    }

    /// The number of a cause's note. Routes that start from one line share a note.
    fn mark(&self, reach: &Reach, notes: &mut Notes) -> String {
        if reach.level() == Level::Closed {
            return String::new();
        }
        let (text, place) = (
            routes::explain(reach, &self.matrix.place),
            reach.span().map(|span| (self.places.line(span), span.range.start)),
        );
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

    fn sections(&self, notes: &mut Notes) -> Vec<(String, Vec<String>)> {
        let audit = &self.report.audited.audit;
        let line = |item: &crate::project::Startup| {
            let remote =
                item.remote_code.as_ref().map(|remote| format!("; {}", remote.value.what())).unwrap_or_default();
            format!(
                "{}{remote}{}",
                startup_line(item),
                if item.is_unread { ": enabled, but not installed here" } else { "" }
            )
        };
        let heading = if audit.runs_by_itself.is_empty() { "Runs by itself: nothing" } else { "Runs by itself:" };
        let mut sections =
            vec![self.deny_rules(notes), (heading.to_owned(), audit.runs_by_itself.iter().map(line).collect())];
        let unread: Vec<_> = audit
            .unread
            .iter()
            .map(|(path, why)| format!("{}: {}", code(&self.places.raw(path)), why.what()))
            .collect();
        sections.extend((!unread.is_empty()).then(|| ("Not read, so not counted above:".to_owned(), unread)));
        sections
    }

    fn deny_rules(&self, notes: &mut Notes) -> (String, Vec<String>) {
        let rules = &self.matrix.deny_rules;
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
}

fn headings() -> impl Iterator<Item = String> {
    Outcome::ALL.iter().map(|outcome| outcome.to_string().replace('-', " "))
}

fn raised(number: usize) -> String {
    let digits = number.to_string();
    digits.bytes().filter_map(|digit| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(usize::from(digit - b'0'))).collect()
}
