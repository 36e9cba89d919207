//! Which words of a line the agent can turn into a flag, although they do not look like one.

use foldhash::{HashMap, HashSet};

use crate::host::PERMISSIONS;
use crate::host::permissions::Invocation;
use crate::syntax::shell::{Expansion, Line, Quoting, Word};

pub(super) struct Taint<'a> {
    line: &'a Line,
    /// The variables that the line sets.
    own: HashSet<&'a str>,
    /// Those of them that may hold anything.
    tainted: HashSet<&'a str>,
    /// By where each starts, the commands whose output may be anything.
    free_output: Vec<usize>,
}

impl<'a> Taint<'a> {
    pub fn of(line: &'a Line) -> Self {
        let prints_names = |call: Invocation| {
            let written = call.words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ");
            let is_known = |form: &&str| {
                written == *form
                    || form.strip_suffix('*').is_some_and(|stem| {
                        written.strip_prefix(stem).is_some_and(|rest| {
                            !rest.contains(" -") && !rest.starts_with('-') && call.words.iter().all(Word::is_literal)
                        })
                    })
            };
            call.words.is_empty() || PERMISSIONS.guard.printing_names.iter().any(is_known)
        };
        let free = line.commands.iter().filter(|command| !prints_names(Invocation::new(line, command)));
        let mut free_output: Vec<_> = free.map(|command| command.range.start).collect();
        free_output.sort_unstable();
        let mut taint = Self { line, own: HashSet::default(), tainted: HashSet::default(), free_output };
        let mut values = HashMap::<&str, Vec<_>>::default();
        for command in &line.commands {
            command
                .assignments
                .iter()
                .for_each(|assignment| values.entry(&assignment.name).or_default().extend(&assignment.value));
            if command.words.first().is_some_and(|program| program.text == "read") {
                taint.tainted.extend(command.words.iter().skip(1).map(|word| word.text.as_str()).chain(["REPLY"]));
            }
        }
        taint.own = values.keys().chain(&taint.tainted).copied().collect();
        // A value that is made of another of the line's variables is not followed further.
        let is_free = |value: &&Word| {
            let uses_own = |expansion: &Expansion| matches!(expansion, Expansion::Variable { name, .. } if taint.own.contains(name.as_str()));
            value.text.split_whitespace().any(|part| part.starts_with(['-', '*', '?', '[']))
                && taint.has_no_substitution(value)
                || value.expansions.iter().any(uses_own)
                || taint.may_be_flag(value)
                || taint.has_free_output(value)
        };
        let free: Vec<_> =
            values.iter().filter(|(_, values)| values.iter().any(is_free)).map(|(name, _)| *name).collect();
        taint.tainted.extend(free);
        taint
    }

    fn has_no_substitution(&self, word: &Word) -> bool {
        !word.expansions.iter().any(|expansion| matches!(expansion, Expansion::Substitution(_)))
            || !word.text.starts_with("$(")
            || !word.text.ends_with(')')
    }

    fn has_free_output(&self, word: &Word) -> bool {
        let first = self.free_output.partition_point(|start| *start <= word.range.start);
        self.free_output.get(first).is_some_and(|start| word.range.contains(start))
    }

    /// Whether an expansion can put a word that starts with a dash in this one's place.
    pub fn may_be_flag(&self, word: &Word) -> bool {
        // Between quotes the result stays one word, so plain text in front settles it.
        let may_start_so = word.text.starts_with(['$', '`', '-'])
            && !(word.text.starts_with("--") && word.text.split('$').next().is_some_and(|start| start.contains('=')));
        word.expansions.iter().any(|expansion| match expansion {
            Expansion::Variable { name, quoting, .. } => {
                let is_free =
                    self.tainted.contains(name.as_str()) || matches!(name.as_str(), "_" | "@" | "*" | "ARGUMENTS");
                // An empty variable in front would leave the dash that follows it.
                let hides_dash = word.text.starts_with('$') && word.text.contains('-') && !word.text.contains('/');
                hides_dash
                    || word.text.starts_with('-') && may_start_so
                    || (is_free && (*quoting == Quoting::Bare || may_start_so))
            }
            Expansion::Substitution(quoting) => {
                let is_quotation = self
                    .line
                    .commands
                    .iter()
                    .any(|inner| inner.is_quotation && word.range.contains(&inner.range.start));
                let starts_so = if is_quotation {
                    word.text.lines().nth(1).is_some_and(|first| first.starts_with("--"))
                } else {
                    may_start_so
                };
                (word.text.starts_with('-') && may_start_so)
                    || (self.has_free_output(word) && (*quoting == Quoting::Bare || starts_so))
            }
            Expansion::Braces => word.text.starts_with(['{', '-']),
            Expansion::Glob | Expansion::Tilde | Expansion::Sum => false,
            Expansion::Other => true,
        })
    }

    /// The words, with those that cannot become a flag taken for plain text.
    pub fn settled(&self, words: &[Word]) -> Vec<Word> {
        let options = words.iter().position(|word| word.text == "--").unwrap_or(words.len());
        // A script for sed or a format for printf is more than an operand.
        let takes_code = words
            .first()
            .is_none_or(|program| !program.is_literal() || matches!(program.text.as_str(), "sed" | "find"));
        let settle = |(at, word): (usize, &Word)| {
            let is_pattern = word.expansions.contains(&Expansion::Glob) && word.text.starts_with(['*', '?', '[', '-']);
            let is_settled = !takes_code && (at > options || (!self.may_be_flag(word) && !is_pattern));
            Word { expansions: if is_settled { Vec::new() } else { word.expansions.clone() }, ..word.clone() }
        };
        words.iter().enumerate().map(settle).collect()
    }

    /// A variable of the environment that a word holds, unless it is known to be no secret.
    pub fn outside_variable<'w>(&self, word: &'w Word) -> Option<&'w str> {
        word.expansions.iter().find_map(|expansion| match expansion {
            Expansion::Variable { name, .. }
                if !self.own.contains(name.as_str())
                    && !PERMISSIONS.guard.public_variables.contains(&name.as_str()) =>
            {
                Some(name.as_str())
            }
            _ => None,
        })
    }

    /// `test -v 'a[$(…)]'` runs a command, so neither the flag nor such a name may get in.
    pub fn is_plain_test(&self, words: &[Word]) -> bool {
        let is_split = |word: &Word| {
            word.expansions.iter().any(|expansion| {
                matches!(
                    expansion,
                    Expansion::Variable { quoting: Quoting::Bare, .. }
                        | Expansion::Substitution(Quoting::Bare)
                        | Expansion::Braces
                )
            })
        };
        let is_operator = |word: &Word| word.is_literal() && !word.text.contains('[');
        words.iter().enumerate().skip(1).all(|(at, word)| {
            !matches!(word.text.as_str(), "-v" | "-R")
                && (!self.may_be_flag(word) || (!is_split(word) && words.get(at + 1).is_none_or(is_operator)))
        })
    }

    /// `read -r line`, into variables that no program takes its bearings from.
    pub fn is_read_of_own_variables(&self, call: &Invocation) -> bool {
        let is_own = |word: &Word| {
            word.text == "-r"
                || (word.text.bytes().all(|byte| byte.is_ascii_lowercase()) && !word.text.ends_with("path"))
        };
        call.program() == "read" && call.words.iter().all(|word| word.is_literal() && is_own(word))
    }
}
