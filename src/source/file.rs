use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use serde::Serialize;

const BOM: char = '\u{feff}';

/// Text as Claude Code decodes it: UTF-8 with bad bytes replaced and a leading BOM dropped.
pub struct File {
    /// Absolute, or a label such as `--agents` for text that is in no file.
    pub path: PathBuf,
    pub text: String,
    pub has_bom: bool,
    pub is_utf8: bool,
    line_starts: OnceLock<Vec<usize>>,
}

/// Both count from 1, and the column counts characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Hash)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

impl File {
    pub fn new(path: impl Into<PathBuf>, bytes: impl Into<Vec<u8>>) -> Arc<Self> {
        let (mut text, is_utf8) = match String::from_utf8(bytes.into()) {
            Ok(text) => (text, true),
            Err(error) => (String::from_utf8_lossy(error.as_bytes()).into_owned(), false),
        };
        let has_bom = text.starts_with(BOM);
        if has_bom {
            text.remove(0);
        }
        Arc::new(Self { path: path.into(), text, has_bom, is_utf8, line_starts: OnceLock::new() })
    }

    /// The same file with other text.
    pub fn with_text(&self, text: String) -> Arc<Self> {
        Arc::new(Self { path: self.path.clone(), text, line_starts: OnceLock::new(), ..*self })
    }

    /// The text with its BOM, if it had one.
    pub fn contents(&self) -> String {
        if self.has_bom { format!("{BOM}{}", self.text) } else { self.text.clone() }
    }

    pub fn real_path(&self) -> Option<&Path> {
        self.path.is_absolute().then_some(&self.path)
    }

    pub fn span(self: &Arc<Self>, range: Range<usize>) -> Span {
        Span { file: Arc::clone(self), range }
    }

    pub fn slice(&self, range: Range<usize>) -> &str {
        self.text.get(range).unwrap_or_default()
    }

    pub fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.line_starts().partition_point(|&start| start <= offset);
        let start = self.line_range(line).start;
        Position { line, column: self.slice(start..offset).chars().count() + 1 }
    }

    /// The bytes of a line, without its line end. Empty, at the end of the text, if there is no such line.
    pub fn line_range(&self, line: usize) -> Range<usize> {
        let starts = self.line_starts();
        let start = starts.get(line.saturating_sub(1)).copied().unwrap_or(self.text.len());
        let end = starts.get(line).copied().unwrap_or(self.text.len());
        start..start + self.slice(start..end).trim_end_matches(['\r', '\n']).len()
    }

    pub fn line_around(&self, offset: usize) -> Range<usize> {
        self.line_range(self.line_starts().partition_point(|&start| start <= offset))
    }

    /// The lines within `range`, each with its offset and without its line end.
    pub fn lines(&self, range: Range<usize>) -> impl Iterator<Item = (usize, &str)> {
        let first = range.start;
        self.slice(range).split_inclusive('\n').scan(first, |next, line| {
            let start = *next;
            *next += line.len();
            Some((start, line.trim_end_matches(['\r', '\n'])))
        })
    }

    /// The line end that the file starts with, for text that is added to it.
    pub fn line_end(&self) -> &'static str {
        if self.text.split('\n').next().is_some_and(|line| line.ends_with('\r')) { "\r\n" } else { "\n" }
    }

    fn line_starts(&self) -> &[usize] {
        let breaks = || memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|at| at + 1);
        self.line_starts.get_or_init(|| std::iter::once(0).chain(breaks()).collect())
    }
}

/// A range of bytes in a file's text.
#[derive(Clone)]
pub struct Span {
    pub file: Arc<File>,
    pub range: Range<usize>,
}

impl Span {
    /// Stands for something that has no text to show: a folder, an unreadable file, a variable.
    pub fn whole(path: impl Into<PathBuf>) -> Self {
        File::new(path, "").span(0..0)
    }

    pub fn path(&self) -> &Path {
        &self.file.path
    }

    pub fn text(&self) -> &str {
        self.file.slice(self.range.clone())
    }

    pub fn start(&self) -> Position {
        self.file.position(self.range.start)
    }

    pub fn end(&self) -> Position {
        self.file.position(self.range.end)
    }

    /// Finds parts that come in order. From the first that escapes or folding hide, all get the whole span.
    pub fn locate<'a>(self, parts: impl Iterator<Item = &'a str>) -> impl Iterator<Item = Spanned<&'a str>> {
        let mut rest = Some(self.range.start);
        parts.map(move |part| {
            let start = rest.and_then(|rest| {
                let (skipped, _) = self.file.slice(rest..self.range.end).split_once(part)?;
                // An escape on the way may be the part itself, and the match a piece of a later one.
                (!skipped.contains('\\')).then_some(rest + skipped.len())
            });
            rest = start.map(|start| start + part.len());
            Spanned {
                value: part,
                span: start.map_or_else(|| self.clone(), |start| self.file.span(start..start + part.len())),
            }
        })
    }

    /// A range that is counted from this span's start.
    pub fn part(&self, range: Range<usize>) -> Self {
        self.file.span(self.range.start + range.start..self.range.start + range.end)
    }

    /// The first `part` within this span, or all of the span where escapes hide it.
    pub fn narrow(&self, part: &str) -> Self {
        match self.text().find(part) {
            Some(at) => self.file.span(self.range.start + at..self.range.start + at + part.len()),
            None => self.clone(),
        }
    }
}

impl PartialEq for Span {
    fn eq(&self, other: &Self) -> bool {
        self.range == other.range && self.path() == other.path()
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{:?}", self.path().display(), self.range)
    }
}

/// A value, and where it was written.
#[derive(Clone, Debug)]
pub struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

impl<T> Spanned<T> {
    /// Another value for the same place, if `convert` gives one.
    pub fn try_map<U>(self, convert: impl FnOnce(T) -> Option<U>) -> Option<Spanned<U>> {
        Some(Spanned { value: convert(self.value)?, span: self.span })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_characters_and_skip_the_bom() {
        let file = File::new("a.md", "\u{feff}é🚀x\r\nb");
        assert_eq!(file.position("é🚀".len()), Position { line: 1, column: 3 });
        assert_eq!(file.position(file.text.len()), Position { line: 2, column: 2 });
        assert_eq!(file.slice(file.line_range(1)), "é🚀x");
        assert_eq!(file.contents(), "\u{feff}é🚀x\r\nb");
    }
}
