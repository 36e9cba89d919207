use std::ops::Range;

/// Edits to the file that a finding is in.
#[derive(Clone, Debug)]
pub struct Fix {
    pub promise: Promise,
    pub message: String,
    /// In order, and not overlapping.
    pub edits: Vec<Edit>,
}

/// What a fix claims to do. It is offered only once that is proven. Of two fixes together, the later claim holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Promise {
    /// Claude Code does exactly what it did.
    Unchanged,
    /// The same, and the frontmatter becomes valid YAML.
    UnchangedAndValid,
    /// Claude Code does what the author evidently meant, and no more.
    Meant,
    /// The same, and the frontmatter is read whole and as written.
    Mended,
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
    pub fn new(promise: Promise, message: impl Into<String>, edits: impl IntoIterator<Item = Edit>) -> Self {
        let mut edits: Vec<_> = edits.into_iter().collect();
        edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
        Self { promise, message: message.into(), edits }
    }

    pub fn safe(message: impl Into<String>, edits: impl IntoIterator<Item = Edit>) -> Self {
        Self::new(Promise::Unchanged, message, edits)
    }

    /// An unsafe fix.
    pub fn meant(message: impl Into<String>, edits: impl IntoIterator<Item = Edit>) -> Self {
        Self::new(Promise::Meant, message, edits)
    }

    /// Whether it leaves what Claude Code does unchanged.
    pub fn is_safe(&self) -> bool {
        self.promise <= Promise::UnchangedAndValid
    }
}
