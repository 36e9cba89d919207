use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use serde::Serialize;

const BOM: char = '\u{feff}';
/// Lines are counted by blocks of text. An index of every line would take a quarter as much memory as the files.
const BLOCK_BYTES: usize = 512;
const NEAR_START_BYTES: usize = 4096;

/// Text as Claude Code decodes it: UTF-8 with bad bytes replaced and a leading BOM dropped.
pub struct File {
    /// Absolute, or a label such as `--agents` for text that is in no file.
    pub path: PathBuf,
    pub text: String,
    pub has_bom: bool,
    pub is_utf8: bool,
    /// For each block, the line ends that come before it.
    breaks_before: OnceLock<Vec<usize>>,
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
        Arc::new(Self { path: path.into(), text, has_bom, is_utf8, breaks_before: OnceLock::new() })
    }

    /// The same file with other text.
    pub fn with_text(&self, text: String) -> Arc<Self> {
        Arc::new(Self { path: self.path.clone(), text, breaks_before: OnceLock::new(), ..*self })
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
        // Most findings are in the frontmatter, and the rest of the file need not be counted for them.
        let (line, start) = if offset < NEAR_START_BYTES {
            let before = &self.text.as_bytes()[..offset];
            (1 + memchr::memchr_iter(b'\n', before).count(), memchr::memrchr(b'\n', before).map_or(0, |at| at + 1))
        } else {
            let line = self.line_of(offset);
            (line, self.line_start(line))
        };
        Position { line, column: self.slice(start..offset).chars().count() + 1 }
    }

    /// The bytes of a line, without its line end. Empty, at the end of the text, if there is no such line.
    pub fn line_range(&self, line: usize) -> Range<usize> {
        let (start, end) = (self.line_start(line), self.line_start(line.saturating_add(1)));
        start..start + self.slice(start..end).trim_end_matches(['\r', '\n']).len()
    }

    pub fn line_around(&self, offset: usize) -> Range<usize> {
        self.line_range(self.line_of(offset))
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

    fn line_of(&self, offset: usize) -> usize {
        let offset = offset.min(self.text.len());
        let block = offset / BLOCK_BYTES;
        let within = memchr::memchr_iter(b'\n', &self.text.as_bytes()[block * BLOCK_BYTES..offset]).count();
        1 + self.breaks_before()[block] + within
    }

    fn line_start(&self, line: usize) -> usize {
        let Some(earlier_breaks) = line.checked_sub(2) else { return 0 };
        let block = self.breaks_before().partition_point(|&breaks| breaks <= earlier_breaks) - 1;
        let start = self.text.len().min(block * BLOCK_BYTES);
        let mut breaks = memchr::memchr_iter(b'\n', &self.text.as_bytes()[start..]);
        breaks.nth(earlier_breaks - self.breaks_before()[block]).map_or(self.text.len(), |at| start + at + 1)
    }

    fn breaks_before(&self) -> &[usize] {
        self.breaks_before.get_or_init(|| {
            let totals = self.text.as_bytes().chunks(BLOCK_BYTES).scan(0, |total, block| {
                *total += memchr::memchr_iter(b'\n', block).count();
                Some(*total)
            });
            std::iter::once(0).chain(totals).collect()
        })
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
    fn lines_are_found_across_blocks() {
        for width in [0, 1, 7, BLOCK_BYTES - 2, BLOCK_BYTES - 1, BLOCK_BYTES, 3 * BLOCK_BYTES] {
            let file = File::new("a", format!("{}\n", "x".repeat(width)).repeat(5));
            for offset in 0..=file.text.len() {
                let (line, column) = (offset / (width + 1) + 1, offset % (width + 1) + 1);
                assert_eq!(file.position(offset), Position { line, column });
                let start = offset + 1 - column;
                assert_eq!(file.line_around(offset), start..file.text.len().min(start + width));
            }
            assert_eq!(file.line_range(9), file.text.len()..file.text.len());
        }
    }

    #[test]
    fn columns_count_characters_and_skip_the_bom() {
        let file = File::new("a.md", "\u{feff}é🚀x\r\nb");
        assert_eq!(file.position("é🚀".len()), Position { line: 1, column: 3 });
        assert_eq!(file.position(file.text.len()), Position { line: 2, column: 2 });
        assert_eq!(file.slice(file.line_range(1)), "é🚀x");
        assert_eq!(file.contents(), "\u{feff}é🚀x\r\nb");
    }
}
