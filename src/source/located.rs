//! Text that was taken out of a file, and still knows where each byte came from.

use std::ops::Range;
use std::sync::Arc;

use super::{File, Span};

/// A string's value, or a piece of one. Quotes, indentation and folded lines set it apart from the file's own text.
#[derive(Clone)]
pub struct Located {
    pub text: String,
    pub file: Arc<File>,
    /// For each byte of `text`, its place in the file.
    offsets: Vec<usize>,
    /// The place of every part of it, if it has no bytes of its own there.
    whole: Option<Range<usize>>,
}

impl Located {
    /// Finds the bytes of `text` in `span`, in order. Those that an escape hides are placed with their neighbours.
    pub fn new(text: &str, span: &Span) -> Self {
        let (source, mut next) = (span.text().as_bytes(), 0);
        let offsets = text.bytes().map(|byte| {
            if byte.is_ascii_whitespace() {
                return span.range.start + next;
            }
            next += source[next..].iter().take_while(|found| found.is_ascii_whitespace()).count();
            // An escape is short, so a byte that is not near is not there.
            let found = source[next..].iter().take(8).position(|found| *found == byte);
            let at = next + found.unwrap_or(0);
            next = at + usize::from(found.is_some());
            span.range.start + at
        });
        Self { offsets: offsets.collect(), whole: None, text: text.to_owned(), file: Arc::clone(&span.file) }
    }

    /// Text that is in no file, such as the value of a flag.
    pub fn labelled(label: &str, text: &str) -> Self {
        Self { text: text.to_owned(), file: File::new(label, text), offsets: (0..text.len()).collect(), whole: None }
    }

    /// Text that the file does not hold, but that follows from what is at `span`.
    pub fn standing_for(text: &str, span: &Span) -> Self {
        Self { whole: Some(span.range.clone()), ..Self::new(text, &span.part(0..0)) }
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        let mut part =
            Self { text: String::new(), file: Arc::clone(&self.file), offsets: Vec::new(), whole: self.whole.clone() };
        part.append(self, range);
        part
    }

    /// The piece that `part`, which is borrowed from `text`, is.
    pub fn part(&self, part: &str) -> Self {
        let start = (part.as_ptr() as usize).saturating_sub(self.text.as_ptr() as usize);
        self.slice(start..start + part.len())
    }

    pub fn append(&mut self, other: &Self, range: Range<usize>) {
        if let Some((text, offsets)) = other.text.get(range.clone()).zip(other.offsets.get(range)) {
            self.text.push_str(text);
            self.offsets.extend(offsets);
        }
    }

    /// Adds a character that the file does not have.
    pub fn push(&mut self, character: char) {
        self.text.push(character);
        self.offsets.resize(self.text.len(), self.offset(self.offsets.len()));
    }

    /// The place in the file of a place in `text`.
    pub fn offset(&self, at: usize) -> usize {
        let end = || self.offsets.last().map_or(0, |last| last + 1);
        self.file.text.floor_char_boundary(self.offsets.get(at).copied().unwrap_or_else(end))
    }

    pub fn span(&self) -> Span {
        self.file.span(self.whole.clone().unwrap_or_else(|| self.offset(0)..self.offset(self.text.len())))
    }
}
