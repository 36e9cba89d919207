//! Source excerpts. The renderer is given a copy of the labelled lines only: short, printable and free of secrets.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use codespan_reporting::diagnostic::{Diagnostic, Label, LabelStyle};
use codespan_reporting::files::{Error, Files};
use codespan_reporting::term::termcolor::Buffer;
use codespan_reporting::term::{self, Config};

use super::Places;
use crate::finding::{Finding, Severity};
use crate::source::{File, Span, secrets};
use crate::text::{is_unprintable, printable};

/// Of a long line, this many bytes are shown on each side of a label's start.
const BEFORE_LABEL: usize = 50;
const AFTER_LABEL: usize = 70;

#[derive(Default)]
pub(super) struct Excerpts(Vec<Excerpt>);

struct Excerpt {
    name: String,
    text: String,
    /// Each line of `text`: its range there, and its number in the file.
    lines: Vec<(Range<usize>, usize)>,
    /// The file's column at the start of each label in `text`.
    columns: BTreeMap<usize, usize>,
}

impl Excerpts {
    pub(super) fn write_finding(
        finding: &Finding,
        places: Places,
        has_color: bool,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let diagnostic = match finding.severity {
            Severity::Error => Diagnostic::error(),
            Severity::Warning => Diagnostic::warning(),
            Severity::Note => Diagnostic::note(),
        };
        let related = finding.related.iter().map(|label| (&label.span, label.message.as_str()));
        let labels: Vec<_> = std::iter::once((&finding.span, &*finding.label)).chain(related).collect();
        let diagnostic = diagnostic.with_code(finding.rule.id).with_message(printable(&finding.message));
        Self::render(diagnostic, &labels, finding.help.as_deref(), places, has_color, out)
    }

    /// The labelled lines alone, without a heading.
    pub(super) fn write_labels(
        labels: &[(&Span, &str)],
        places: Places,
        has_color: bool,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let mut rendered = Vec::new();
        Self::render(Diagnostic::note(), labels, None, places, has_color, &mut rendered)?;
        out.write_all(rendered.splitn(2, |byte| *byte == b'\n').nth(1).unwrap_or_default())
    }

    /// The first label is the primary one.
    fn render(
        mut diagnostic: Diagnostic<usize>,
        labels: &[(&Span, &str)],
        help: Option<&str>,
        places: Places,
        has_color: bool,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let (mut excerpts, mut files) = (Self::default(), Vec::<&Arc<File>>::new());
        for (span, message) in labels {
            if span.file.text.is_empty() {
                diagnostic.notes.push(format!(
                    "at {}{}{}",
                    places.path(span.path()),
                    if message.is_empty() { "" } else { ": " },
                    printable(message)
                ));
            } else if !files.iter().any(|file| Arc::ptr_eq(file, &span.file)) {
                files.push(&span.file);
            }
        }
        for file in files {
            let here: Vec<_> =
                labels.iter().enumerate().filter(|(_, (span, _))| Arc::ptr_eq(&span.file, file)).collect();
            let (excerpt, ranges) =
                Excerpt::new(file, places, &here.iter().map(|(_, (span, _))| span.range.clone()).collect::<Vec<_>>());
            for ((index, (_, message)), range) in here.into_iter().zip(ranges) {
                let style = if index == 0 { LabelStyle::Primary } else { LabelStyle::Secondary };
                diagnostic.labels.push(Label::new(style, excerpts.0.len(), range).with_message(printable(message)));
            }
            excerpts.0.push(excerpt);
        }
        diagnostic.notes.extend(help.map(|help| format!("help: {}", printable(help))));
        let mut buffer = if has_color { Buffer::ansi() } else { Buffer::no_color() };
        term::emit_to_write_style(&mut buffer, &Config::default(), &excerpts, &diagnostic).map_err(io::Error::other)?;
        out.write_all(buffer.as_slice())
    }

    fn get(&self, id: usize) -> Result<&Excerpt, Error> {
        self.0.get(id).ok_or(Error::FileMissing)
    }
}

impl Excerpt {
    /// Also gives each label's range in the copy. A label of several lines is cut to its first.
    fn new(file: &File, places: Places, labels: &[Range<usize>]) -> (Self, Vec<Range<usize>>) {
        let mut excerpt =
            Self { name: places.path(&file.path), text: String::new(), lines: Vec::new(), columns: BTreeMap::new() };
        let mut by_line: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        labels
            .iter()
            .enumerate()
            .for_each(|(index, label)| by_line.entry(file.position(label.start).line).or_default().push(index));
        let mut ranges = vec![0..0; labels.len()];
        for (number, indexes) in by_line {
            // The renderer prints a lone line between two labels, but marks a gap of two.
            if excerpt.lines.last().is_some_and(|(_, previous)| previous + 1 < number) {
                (0..2).for_each(|_| excerpt.push_line("", 0));
            }
            let here: Vec<_> = indexes.iter().map(|&index| labels[index].clone()).collect();
            let (text, offsets) = display_line(file, file.line_range(number), &here);
            let start = excerpt.text.len();
            let moved = |offset: usize| start + offsets.range(offset..).next().map_or(text.len(), |(_, shown)| *shown);
            for (index, label) in indexes.into_iter().zip(here) {
                ranges[index] = moved(label.start)..moved(label.end);
                excerpt.columns.insert(moved(label.start), file.position(label.start).column);
            }
            excerpt.push_line(&text, number);
        }
        (excerpt, ranges)
    }

    fn push_line(&mut self, text: &str, number: usize) {
        self.lines.push((self.text.len()..self.text.len() + text.len() + 1, number));
        self.text.extend([text, "\n"]);
    }
}

/// A line as it is shown, and where each of the file's offsets lands in it.
pub(super) fn display_line(
    file: &File,
    line: Range<usize>,
    labels: &[Range<usize>],
) -> (String, BTreeMap<usize, usize>) {
    let hidden = secrets::hidden_in_line(file, line.clone(), labels);
    let mut hidden = hidden.iter().peekable();
    let is_short = line.len() <= BEFORE_LABEL + AFTER_LABEL;
    let is_near = |at: usize| {
        is_short || labels.iter().any(|label| at + BEFORE_LABEL >= label.start && at < label.start + AFTER_LABEL)
    };
    let (mut text, mut offsets, mut is_eliding) = (String::new(), BTreeMap::new(), false);
    for (at, character) in file.slice(line.clone()).char_indices().map(|(at, character)| (line.start + at, character)) {
        while hidden.next_if(|range| range.end <= at).is_some() {}
        let is_shown = is_near(at) && !hidden.peek().is_some_and(|range| range.contains(&at));
        if is_shown || !is_eliding {
            offsets.insert(at, text.len());
        }
        match character {
            _ if !is_shown => text.extend((!is_eliding).then_some('…')),
            '[' if text.ends_with("##") => text.push_str("\\["),
            _ if is_unprintable(character) && character != '\t' => text.extend(character.escape_default()),
            _ => text.push(character),
        }
        is_eliding = !is_shown;
    }
    (text, offsets)
}

impl<'a> Files<'a> for Excerpts {
    type FileId = usize;
    type Name = &'a str;
    type Source = &'a str;

    fn name(&'a self, id: usize) -> Result<&'a str, Error> {
        Ok(&self.get(id)?.name)
    }

    fn source(&'a self, id: usize) -> Result<&'a str, Error> {
        Ok(&self.get(id)?.text)
    }

    fn line_index(&'a self, id: usize, offset: usize) -> Result<usize, Error> {
        Ok(self.get(id)?.lines.partition_point(|(range, _)| range.end <= offset))
    }

    fn line_range(&'a self, id: usize, index: usize) -> Result<Range<usize>, Error> {
        let lines = &self.get(id)?.lines;
        lines.get(index).map(|(range, _)| range.clone()).ok_or(Error::LineTooLarge { given: index, max: lines.len() })
    }

    fn line_number(&'a self, id: usize, index: usize) -> Result<usize, Error> {
        Ok(self.get(id)?.lines.get(index).map_or(0, |(_, number)| *number))
    }

    fn column_number(&'a self, id: usize, _: usize, offset: usize) -> Result<usize, Error> {
        Ok(self.get(id)?.columns.get(&offset).copied().unwrap_or(1))
    }
}
