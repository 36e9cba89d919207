//! From a file's text to its fields, as Claude Code does it.

mod cut;
mod misread;
mod repair;

use std::ops::Range;

pub use cut::{Cut, Misplaced, closing_line, key_of};
pub use misread::{Misread, Misreading};
pub use repair::Repair;

use crate::host::Fields;
use crate::source::File;
use crate::syntax::yaml::{self, YamlDocument};
use crate::syntax::{Entry, Node, SyntaxError, Value};

pub const DELIMITER: &str = "---";

pub struct Frontmatter {
    /// A mapping, unless there are no fields.
    pub root: Node,
    pub reading: Reading,
    /// The text between the delimiters.
    pub range: Range<usize>,
    pub prompt_start: usize,
    pub cut: Option<Box<Cut>>,
    pub misreads: Vec<Misread>,
}

/// How far Claude Code gets with a file's frontmatter.
pub enum Reading {
    /// The file does not open with `---`, or has no second one.
    Absent(Option<Misplaced>),
    Unparsable(SyntaxError),
    Parsed,
    Repaired(Box<Repair>),
}

impl Frontmatter {
    pub fn read(file: &File, fields: &Fields) -> Self {
        let Some(range) = delimit(&file.text) else {
            return Self::without_fields(Reading::Absent(Misplaced::find(file, fields)));
        };
        let mut frontmatter = match parse(file, range.clone()) {
            Ok((document, reading)) => {
                let misreads = misread::find(file, fields, &document, &reading);
                Self { misreads, ..Self::of(document.root, reading) }
            }
            Err(error) => Self::without_fields(Reading::Unparsable(error)),
        };
        frontmatter.cut = Cut::find(file, fields, &range, &frontmatter.root).map(Box::new);
        frontmatter.prompt_start = range.end + DELIMITER.len();
        frontmatter.range = range;
        frontmatter
    }

    /// Fields that come from elsewhere, such as `--agents`.
    pub fn of(root: Node, reading: Reading) -> Self {
        Self { root, reading, range: 0..0, prompt_start: 0, cut: None, misreads: Vec::new() }
    }

    fn without_fields(reading: Reading) -> Self {
        Self::of(Node { value: Value::Null, range: 0..0 }, reading)
    }

    pub fn is_readable(&self) -> bool {
        matches!(self.reading, Reading::Parsed | Reading::Repaired(_))
    }

    /// Whether Claude Code got the fields that the author wrote, so that it is worth judging them.
    pub fn is_whole(&self) -> bool {
        self.is_readable() && !self.cut.as_ref().is_some_and(|cut| cut.loses_restriction)
    }

    /// Whether the lack of this field is a fault of its own, and not the effect of one in the frontmatter's form.
    pub fn would_show(&self, key: &str) -> bool {
        self.is_readable() && !self.cut.iter().flat_map(|cut| &cut.lost).any(|(lost, _)| lost == key)
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.root.entry(key)
    }

    /// Whether a finding about the reading of this entry already speaks for it.
    pub fn is_misread(&self, entry: &Entry) -> bool {
        self.misreads.iter().any(|misread| misread.covers(entry))
    }
}

/// The frontmatter ends at the next `---` anywhere, even in the middle of a line.
fn delimit(text: &str) -> Option<Range<usize>> {
    let rest = text.strip_prefix(DELIMITER)?;
    let blanks = &rest[..rest.len() - rest.trim_start().len()];
    let start = DELIMITER.len() + blanks.rfind('\n')? + 1;
    Some(start..start + memchr::memmem::find(&text.as_bytes()[start..], DELIMITER.as_bytes())?)
}

fn parse(file: &File, range: Range<usize>) -> Result<(YamlDocument, Reading), SyntaxError> {
    let parsed = yaml::moved(yaml::parse(file.slice(range.clone())), |offset| range.start + offset);
    let (document, reading) = match parsed {
        Ok(document) => (document, Reading::Parsed),
        Err(error) if error.is_limit => return Err(error),
        Err(error) => repair::attempt(file, range, error)
            .map(|(document, repair)| (document, Reading::Repaired(repair.into())))?,
    };
    match &document.root.value {
        Value::Map(_) | Value::Null => Ok((document, reading)),
        _ => {
            let message = format!("it is {}, not `key: value` lines", document.root.kind());
            Err(SyntaxError::new(message, document.root.range.start))
        }
    }
}
