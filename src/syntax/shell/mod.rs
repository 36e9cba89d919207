//! A shell command line as its simple commands, by tree-sitter's grammar of Bash. Nothing is ever run.

mod agreement;
mod walk;
mod word;

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;

pub use word::{Expansion, Quoting, Word};

use crate::source::limits;

const MOST_CALLBACKS: usize = 200;
/// The grammar is handed a line in pieces, and may read the whole of it so many times over.
const PIECE_BYTES: usize = 256;
const MOST_READINGS: usize = 64;
/// So many short lines are remembered by each thread.
const SHARED_LINES: usize = 2_048;
const SHARED_LINE_BYTES: usize = 512;

thread_local! {
    static SHARED: RefCell<HashMap<String, Arc<Line>>> = RefCell::default();
}

/// A parsed command line.
pub struct Line {
    pub text: String,
    /// Every simple command in the order written, those in substitutions and compound commands too.
    pub commands: Vec<Command>,
    constructs: BTreeSet<Construct>,
}

#[derive(Default)]
pub struct Command {
    pub range: Range<usize>,
    pub assignments: Vec<Assignment>,
    /// Empty for a mere assignment or redirection.
    pub words: Vec<Word>,
    pub redirections: Vec<Redirection>,
    /// Its here-strings.
    pub inputs: Vec<Word>,
    /// Where the text of each of its here-documents is.
    pub documents: Vec<Range<usize>>,
    /// It is the `cat` of `"$(cat <<'EOF' …)"`, which only quotes some text.
    pub is_quotation: bool,
}

pub struct Assignment {
    pub name: String,
    pub range: Range<usize>,
    pub value: Option<Word>,
}

/// One that names a file. Joining or closing a descriptor is not one.
pub struct Redirection {
    pub writes: bool,
    pub target: Word,
}

/// What a line uses beyond simple commands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Construct {
    /// `&&`, `||` or `;`
    Sequence,
    Pipeline,
    LineBreak,
    Comment,
    /// `if`, `for` and `while`
    Control,
    /// `!`
    Negation,
    /// A quoted here-document, or a here-string.
    LiteralInput,
    /// `|&` and `&>`
    JoinedStreams,
    Background,
    Subshell,
    Group,
    Case,
    ExpandingHeredoc,
    /// Functions, `[[ ]]`, arithmetic commands, and whatever else can evaluate text.
    Unsupported,
    /// The grammar and a real shell may read the line differently.
    Doubtful,
    SyntaxError,
}

impl Line {
    /// A line past the limit is not read, and counts as a syntax error.
    pub fn parse(text: &str) -> Self {
        let mut line = Self { text: text.to_owned(), commands: Vec::new(), constructs: BTreeSet::new() };
        let mut parser = tree_sitter::Parser::new();
        let is_ready =
            text.len() <= limits::COMMAND_BYTES && parser.set_language(&tree_sitter_bash::LANGUAGE.into()).is_ok();
        match is_ready.then(|| parse_within_budget(&mut parser, text)).flatten() {
            Some(tree) => walk::read(&mut line, text, tree.root_node()),
            None => _ = line.constructs.insert(Construct::SyntaxError),
        }
        line
    }

    /// A search for routes puts the same lines to every actor of every session.
    pub fn shared(text: &str) -> Arc<Self> {
        if let Some(line) = SHARED.with_borrow(|lines| lines.get(text).cloned()) {
            return line;
        }
        let line = Arc::new(Self::parse(text));
        if text.len() <= SHARED_LINE_BYTES {
            SHARED.with_borrow_mut(|lines| {
                if lines.len() == SHARED_LINES {
                    lines.clear();
                }
                lines.insert(text.to_owned(), Arc::clone(&line));
            });
        }
        line
    }

    pub fn has(&self, construct: Construct) -> bool {
        self.constructs.contains(&construct)
    }

    pub fn has_any(&self, constructs: &[Construct]) -> bool {
        constructs.iter().any(|construct| self.has(*construct))
    }

    pub fn has_only(&self, constructs: &[Construct]) -> bool {
        self.constructs.iter().all(|construct| constructs.contains(construct))
    }

    /// Whether its one fault is a quote that is never closed.
    pub fn has_unclosed_quote(&self) -> bool {
        let is_closed_by = |quote: &char| !Self::parse(&format!("{}{quote}", self.text)).has(Construct::SyntaxError);
        self.has(Construct::SyntaxError) && ['\'', '"'].iter().any(is_closed_by)
    }

    pub fn slice(&self, range: &Range<usize>) -> &str {
        self.text.get(range.clone()).unwrap_or_default()
    }

    /// Whether the text between two commands pipes the first into the second.
    pub fn is_pipe(&self, between: &Range<usize>) -> bool {
        self.slice(between).matches('|').count() == 1
    }

    /// Every word: arguments, values and targets.
    pub fn words(&self) -> impl Iterator<Item = &Word> {
        self.commands.iter().flat_map(|command| {
            let values = command.assignments.iter().filter_map(|assignment| assignment.value.as_ref());
            command
                .words
                .iter()
                .chain(&command.inputs)
                .chain(values)
                .chain(command.redirections.iter().map(|redirection| &redirection.target))
        })
    }
}

/// Recovering from errors can take the grammar more than linear time, so its steps and its reading are counted.
fn parse_within_budget(parser: &mut tree_sitter::Parser, text: &str) -> Option<tree_sitter::Tree> {
    // The callback comes once in a hundred steps.
    // The memory that it takes can grow with their square, so a long line gets no more than a short one.
    let mut budget = (50 + text.len() / 10).min(MOST_CALLBACKS);
    let mut errors_left = 20;
    let mut spend = |state: &tree_sitter::ParseState| {
        budget = budget.saturating_sub(1);
        errors_left -= i32::from(state.has_error());
        if budget == 0 || errors_left == 0 {
            std::ops::ControlFlow::Break(())
        } else {
            std::ops::ControlFlow::Continue(())
        }
    };
    let options = tree_sitter::ParseOptions::new().progress_callback(&mut spend);
    let pieces_left = Cell::new((text.len() / PIECE_BYTES + 100) * MOST_READINGS);
    let mut read = |offset: usize, _| {
        pieces_left.set(pieces_left.get().saturating_sub(1));
        let rest = text.as_bytes().get(offset..).unwrap_or_default();
        &rest[..if pieces_left.get() == 0 { 0 } else { rest.len().min(PIECE_BYTES) }]
    };
    let tree = parser.parse_with_options(&mut read, None, Some(options));
    // Once the pieces have run out, the tree is that of a shorter line.
    if pieces_left.get() == 0 { None } else { tree }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn commands(text: &str) -> Vec<String> {
        let join =
            |command: &Command| command.words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join("|");
        Line::parse(text).commands.iter().map(join).collect()
    }

    #[test]
    fn every_command_is_found_without_its_quotes() {
        for (text, expected) in [
            ("A=1 \"g\"it 'a b' c\\ d > x e 2>&1", &["git|a b|c d|e"][..]),
            ("a $(b `c`) && (d; { e; }) | f", &["a|$(b `c`)", "b|`c`", "c", "d", "e", "f"]),
            ("cat <<'E' | b\n$(x)\nE\nc", &["cat", "b", "c"]),
            ("[ -f a ] || export A=$(b)", &["[|-f|a|]", "export|A=$(b)", "b"]),
        ] {
            assert_eq!(commands(text), expected, "{text}");
        }
    }

    #[test]
    fn what_the_grammar_misreads_is_doubtful() {
        for text in
            ["a\n\\b", "a\\\nb", "a `b` `c`", "a\rb", "cat <<E\n`b`\nE", "cat <<'E'\nEx\nE", "a {B}>&2", "a\u{a0}b"]
        {
            assert!(Line::parse(text).has_any(&[Construct::Doubtful, Construct::SyntaxError]), "{text:?}");
        }
        for text in ["a \\\n  b", "a \"b\nc\" 'é'", "a -m \"$(cat <<'E'\nb `c`\nE\n)\"", "a\n\nb # c", "a>b"] {
            assert!(!Line::parse(text).has_any(&[Construct::Doubtful, Construct::SyntaxError]), "{text:?}");
        }
    }

    #[test]
    fn deep_and_long_lines_are_refused() {
        for text in ["$(".repeat(5000) + "a" + &")".repeat(5000), "a ".repeat(40_000), "(\"".repeat(20_000)] {
            assert!(Line::parse(&text).has(Construct::SyntaxError));
        }
    }
}
