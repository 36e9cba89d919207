use std::ops::Range;

/// A copy of some text with parts replaced, which can turn its own offsets back into the original's.
pub struct Rewrite<'a> {
    original: &'a str,
    text: String,
    copied: usize,
    /// Each replacement: its range in the copy, and the range of the original that it stands for.
    replacements: Vec<(Range<usize>, Range<usize>)>,
}

impl<'a> Rewrite<'a> {
    pub fn of(original: &'a str) -> Self {
        Self { original, text: String::with_capacity(original.len() + 16), copied: 0, replacements: Vec::new() }
    }

    /// Replacements must come in order.
    pub fn replace(&mut self, range: Range<usize>, with: &str) {
        self.text.push_str(self.original.get(self.copied..range.start).unwrap_or_default());
        self.copied = range.end;
        self.replacements.push((self.text.len()..self.text.len() + with.len(), range));
        self.text.push_str(with);
    }

    pub fn finish(mut self) -> Self {
        self.text.push_str(self.original.get(self.copied..).unwrap_or_default());
        self.copied = self.original.len();
        self
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn is_unchanged(&self) -> bool {
        self.replacements.is_empty()
    }

    pub fn original_offset(&self, offset: usize) -> usize {
        let earlier = self.replacements.partition_point(|(new, _)| new.start <= offset);
        match earlier.checked_sub(1).and_then(|last| self.replacements.get(last)) {
            Some((new, old)) if offset < new.end => old.start,
            Some((new, old)) => old.end + (offset - new.end),
            None => offset,
        }
    }
}
