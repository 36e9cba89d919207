//! A simple command, and the spellings of it that rules are tried on.

use std::sync::Arc;

use crate::host::PERMISSIONS;
use crate::host::catalog::Transparency;
use crate::host::permissions::{CommandPattern, PermissionRule, RuleSet};
use crate::syntax::shell::{Assignment, Command, Line, Word};

/// So many wrappers are seen past, so that a line of nothing else stays cheap.
const MOST_WRAPPERS: usize = 16;

/// A command without its redirections, and perhaps without some of what is in front of it.
#[derive(Clone, Copy)]
pub struct Invocation<'a> {
    line: &'a Line,
    pub assignments: &'a [Assignment],
    pub words: &'a [Word],
    /// A wrapper adds arguments that the line does not show.
    pub has_hidden_arguments: bool,
}

impl<'a> Invocation<'a> {
    pub fn new(line: &'a Line, command: &'a Command) -> Self {
        Self { line, assignments: &command.assignments, words: &command.words, has_hidden_arguments: false }
    }

    /// The same command with other words, which must be from its line.
    pub fn with_words<'w>(self, words: &'w [Word]) -> Invocation<'w>
    where
        'a: 'w,
    {
        Invocation { words, ..self }
    }

    pub fn program(&self) -> &'a str {
        self.words.first().map_or("", |word| &word.text)
    }

    /// As it is written.
    pub fn written(&self) -> String {
        let ranges = self
            .assignments
            .iter()
            .map(|assignment| &assignment.range)
            .chain(self.words.iter().map(|word| &word.range));
        let (mut text, mut previous) = (String::new(), None);
        for range in ranges {
            let gap = previous.replace(range.end).map_or("", |end| self.line.slice(&(end..range.start)));
            text.extend([if gap.trim().is_empty() { gap } else { " " }, self.line.slice(range)]);
        }
        text
    }

    /// With single spaces, and quotes only around a word that has a blank.
    fn unquoted(&self) -> String {
        let assignments = self.assignments.iter().map(|assignment| self.line.slice(&assignment.range));
        let words = self.words.iter().map(|word| {
            if word.text.is_empty() || word.text.contains(char::is_whitespace) {
                self.line.slice(&word.range)
            } else {
                &word.text
            }
        });
        assignments.chain(words).collect::<Vec<_>>().join(" ")
    }

    /// Itself, then without its safe variables, then without each wrapper that an allow rule sees past.
    fn layers_for_allowing(self) -> impl Iterator<Item = Self> {
        let is_safe = |assignment: &Assignment| {
            let value = self.line.slice(&assignment.range).split_once('=').map_or("", |(_, value)| value);
            PERMISSIONS.safe_variables.contains(&assignment.name.as_str())
                && value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_./:-,=+".contains(&byte))
        };
        let safe = self.assignments.iter().take_while(|assignment| is_safe(assignment)).count();
        let bare = Self { assignments: &self.assignments[safe..], ..self };
        let inner =
            std::iter::successors(Some(bare), |outer| outer.assignments.is_empty().then(|| outer.unwrapped(true))?);
        (safe > 0).then_some(self).into_iter().chain(inner.take(MOST_WRAPPERS))
    }

    /// The command that an allow rule has to cover.
    pub fn for_allowing(self) -> Self {
        self.layers_for_allowing().last().unwrap_or(self)
    }

    pub fn approving_rule(self, rules: &RuleSet) -> Option<&Arc<PermissionRule>> {
        self.layers_for_allowing().find_map(|layer| {
            // `make=1 rm` is no `make`, and what a wrapper appends to an exact command makes it another.
            let fits = |pattern: &CommandPattern| {
                (layer.assignments.is_empty() || pattern.prefix().contains('=') || pattern.prefix().is_empty())
                    && (!layer.has_hidden_arguments || pattern.matches(&format!("{} x", layer.unquoted())))
            };
            let is_wild = |pattern: &CommandPattern| fits(pattern) && !pattern.is_exact();
            rules.for_command(&layer.written(), fits).or_else(|| rules.for_command(&layer.unquoted(), is_wild))
        })
    }

    /// Itself without its variables, then each command that `unwrap` finds inside the one before.
    fn layers(self, unwrap: impl FnMut(&Self) -> Option<Self>) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(Self { assignments: &[], ..self }), unwrap).take(MOST_WRAPPERS)
    }

    /// Every spelling that deny and ask rules are tried on.
    pub fn spellings_for_denying(self) -> Vec<String> {
        let inner = self.layers(|outer| outer.unwrapped(false));
        let mut spellings = Vec::new();
        for layer in std::iter::once(self).chain(inner) {
            let unquoted = layer.unquoted();
            if layer.assignments.is_empty()
                && let Some(slash) = layer.program().rfind('/')
            {
                spellings.extend(unquoted.get(slash + 1..).map(str::to_owned));
            }
            spellings.extend([layer.written(), unquoted]);
        }
        spellings.dedup();
        spellings
    }

    /// Every spelling that the sandbox's `excludedCommands` are tried on. A program in quotes is not seen for what it is.
    pub fn spellings_for_excluding(self) -> Vec<String> {
        let inner = self
            .layers(|outer| PERMISSIONS.excluded_through.contains(&outer.program()).then(|| outer.unwrapped(false))?);
        let mut spellings = Vec::new();
        for layer in std::iter::once(self).chain(inner) {
            spellings.push(layer.written());
            if layer.words.first().is_some_and(|program| self.line.slice(&program.range) == program.text) {
                spellings.push(layer.unquoted());
            }
        }
        spellings
    }

    /// The command that really runs, past every variable and wrapper.
    pub fn innermost(self) -> Self {
        self.layers(|outer| outer.unwrapped(false)).last().unwrap_or(self)
    }

    /// The command whose paths are checked.
    pub(super) fn for_paths(self) -> Self {
        let inner = self.layers(|outer| {
            let wrapper = PERMISSIONS.wrappers.get(outer.program()).filter(|wrapper| !wrapper.appends)?;
            outer.unwrapped(!wrapper.sees_paths)
        });
        inner.last().unwrap_or(self)
    }

    /// The command that this wrapper runs.
    fn unwrapped(&self, is_for_allowing: bool) -> Option<Self> {
        let program = if is_for_allowing { self.program() } else { self.program().rsplit('/').next()? };
        let wrapper = PERMISSIONS.wrappers.get(program)?;
        let mut taken = 1;
        while let Some(word) =
            self.words.get(taken).filter(|word| word.is_flag() || (!is_for_allowing && word.text.contains('=')))
        {
            taken += if wrapper.valued.contains(&word.text.as_str()) { 2 } else { 1 };
        }
        let (own_words, words) = self.words.split_at_checked(taken + wrapper.operands)?;
        let is_seen_past = match wrapper.allows {
            _ if !is_for_allowing => true,
            Transparency::Never => false,
            Transparency::Bare => taken == 1,
            Transparency::Always => true,
        };
        let is_literal = !is_for_allowing || own_words.iter().all(Word::is_literal);
        let has_hidden_arguments = self.has_hidden_arguments || wrapper.appends;
        (is_seen_past && is_literal && !words.is_empty()).then_some(Self { words, has_hidden_arguments, ..*self })
    }
}
