use std::ops::Range;

/// Edits to the file that a finding is in.
#[derive(Clone, Debug)]
pub struct Fix {
    /// It leaves what Claude Code does unchanged.
    pub is_safe: bool,
    pub message: String,
    /// In order, and not overlapping.
    pub edits: Vec<Edit>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub range: Range<usize>,
    pub text: String,
}

impl Edit {
    pub fn new(range: Range<usize>, text: impl Into<String>) -> Self {
        Self { range, text: text.into() }
    }

    /// `text` with `edits`, which must be in order, applied.
    pub fn apply<'a>(text: &str, edits: impl IntoIterator<Item = &'a Edit>) -> String {
        let (mut edited, mut copied) = (String::with_capacity(text.len()), 0);
        for edit in edits {
            edited.push_str(text.get(copied..edit.range.start).unwrap_or_default());
            edited.push_str(&edit.text);
            copied = copied.max(edit.range.end);
        }
        edited + text.get(copied..).unwrap_or_default()
    }
}

impl Fix {
    pub fn safe(message: impl Into<String>, edits: impl IntoIterator<Item = Edit>) -> Self {
        Self { is_safe: true, ..Self::meant(message, edits) }
    }

    /// An unsafe fix: it changes what Claude Code does to what the author evidently meant.
    pub fn meant(message: impl Into<String>, edits: impl IntoIterator<Item = Edit>) -> Self {
        let mut edits: Vec<_> = edits.into_iter().collect();
        edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
        Self { is_safe: false, message: message.into(), edits }
    }
}
