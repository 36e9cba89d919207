//! Whether some rules cover another, decided on the sets of calls that their patterns match.
//!
//! An automaton over all the patterns parts the calls into classes that no pattern tells apart. The shortest call of
//! each class is then put to the rules themselves, so every witness is one that they really match.

use std::collections::VecDeque;
use std::mem::discriminant;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson;
use regex_automata::util::{start, syntax};
use regex_automata::{Anchored, MatchKind};

use super::{Call, Flaw, PermissionRule, Place, RuleSet, Target, pattern};
use crate::source::{limits, paths};

/// So many rules are brought in to cover one, and so many witnesses are gathered.
const MOST_RULES: usize = 128;
const MOST_WITNESSES: usize = 12;
/// The bytes that a witness is made of, where it has the choice.
const PREFERRED: &[u8] = b"xabcdefghijklmnopqrstuvwyz0123456789/ -._";

/// Whether some rules match every call that another does.
pub enum Coverage {
    Covered,
    /// Calls that the rule matches and the others do not, shortest first. Empty for a rule about other input.
    Uncovered(Vec<Call>),
    TooComplex,
}

/// Whether any of `covers` matches each call that `rule` does.
pub fn coverage(rule: &PermissionRule, covers: &[&RuleSet], place: &Place) -> Coverage {
    if rule.is_about_whole_tool() {
        let is_covered =
            covers.iter().any(|rules| rules.for_tool(&rule.tool).or_else(|| rules.for_parameter(&rule.text)).is_some());
        return if is_covered { Coverage::Covered } else { Coverage::Uncovered(samples(rule, place)) };
    }
    // A bare tool is not more than a path rule, which reaches other tools and the shell.
    search(rule, place, &[], |call| {
        let cover = covers.iter().find_map(|rules| match (&rule.target, call) {
            (Target::Path(..), Call::File { access, path, .. }) => rules.for_path(*access, path, place),
            _ => rules.for_call(call, place),
        })?;
        Some(vec![Arc::clone(cover)])
    })
}

/// One of `rules` that matches a typical call of `rule`. Without one, they do not cover it.
pub fn rule_for_sample<'a>(
    rule: &PermissionRule,
    rules: &'a RuleSet,
    place: &Place,
) -> Option<&'a Arc<PermissionRule>> {
    match &rule.target {
        // This spares parsing the command.
        Target::Command(pattern) => {
            rules.for_tool(&rule.tool).or_else(|| rules.for_command(&pattern.sample(), |_| true))
        }
        _ if rule.is_negation() => None,
        _ => rules.for_call(samples(rule, place).first()?, place),
    }
}

/// A few calls that the rule is likely to match.
pub fn samples(rule: &PermissionRule, place: &Place) -> Vec<Call> {
    let words = match (&rule.target, rule.tool.as_str()) {
        (Target::Command(pattern), _) => vec![pattern.sample()],
        (Target::Path(_, pattern), _) => vec![pattern.sample(place).to_string_lossy().into_owned()],
        (Target::Domain(pattern) | Target::Name(pattern), _) => vec![pattern.sample()],
        (Target::Tool(names), _) if !names.is_exact() => vec![names.sample()],
        (Target::Parameter | Target::Void(_), _) => Vec::new(),
        (_, "WebFetch") => vec!["x.example".to_owned()],
        (_, "Agent") => vec![crate::host::CATALOG.skills.default_agent.clone()],
        (_, "Bash") => vec!["make".to_owned(), "x".to_owned()],
        _ => vec!["x".to_owned(), "~/x".to_owned()],
    };
    words.iter().filter_map(|word| call_for(rule, word, place)).collect()
}

/// The call that a word of the rule's language stands for.
fn call_for(rule: &PermissionRule, word: &str, place: &Place) -> Option<Call> {
    let tool = match (&rule.target, crate::host::CATALOG.tool(&rule.tool)) {
        (Target::Tool(names), _) if !names.is_exact() => return Some(Call::Plain(word.to_owned())),
        (_, Some((tool, _))) if Call::takes_argument(tool) => tool,
        _ => return Some(Call::Plain(rule.tool.clone())),
    };
    match (&rule.target, tool) {
        (Target::Path(access, _), _) => Some(Call::File { tool, access: *access, path: place.resolve(word) }),
        (_, "WebFetch") => Call::new(tool, &format!("https://{word}/"), place).ok(),
        _ => Call::new(tool, word, place).ok(),
    }
}

/// The rule's language, and those of its exceptions.
fn regexes(rule: &PermissionRule, place: &Place) -> Option<Vec<String>> {
    if rule.text.matches(['*', '?']).count() > limits::PATTERN_WILDCARDS {
        return None;
    }
    Some(match &rule.target {
        Target::Command(pattern) => vec![pattern.regex()],
        Target::Path(_, pattern) => std::iter::once(pattern)
            .chain(rule.exceptions())
            .map(|pattern| pattern.regex(place))
            .collect::<Option<_>>()?,
        Target::Tool(names) | Target::Name(names) => vec![names.regex(".*")],
        // Both readings of a star, so that the classes tell them apart.
        Target::Domain(names) => vec![names.regex(".*"), names.regex("[^.]*")],
        Target::WorkingDirectory => vec![inside(&place.cwd)],
        Target::Parameter | Target::Void(_) => return None,
    })
}

fn inside(folder: &Path) -> String {
    format!("{}/.+", pattern::literal(paths::posix_text(folder).trim_end_matches('/')))
}

/// The words that are calls at all: paths in normal form, hosts and names.
fn well_formed(rule: &PermissionRule) -> &'static str {
    match rule.target {
        Target::Command(_) => "[^ ](?:.*[^ ])?",
        Target::Path(..) | Target::WorkingDirectory => r"[^/]*(?:/\.*[^/.][^/]*)+",
        Target::Domain(_) => r"(?:[a-z0-9_-]+\.)*[a-z0-9_-]+",
        Target::Tool(_) => "[A-Za-z0-9_-]*[A-Za-z0-9]",
        _ => ".+",
    }
}

/// Puts one call of each class to `settle`, which gives the rules that take care of it, or `None` for a witness.
/// Those rules part the classes further, until none is new. So do `folders`, from the start.
pub fn search(
    rule: &PermissionRule,
    place: &Place,
    folders: &[PathBuf],
    settle: impl Fn(&Call) -> Option<Vec<Arc<PermissionRule>>>,
) -> Coverage {
    if rule.is_negation() || rule.flaw().is_some_and(|flaw| flaw != Flaw::TooLong) {
        return Coverage::Covered;
    }
    let Some(mut patterns) = regexes(rule, place) else { return Coverage::TooComplex };
    let is_for_paths = matches!(rule.target, Target::Path(..) | Target::WorkingDirectory);
    if is_for_paths {
        patterns.extend(folders.iter().map(|folder| inside(folder)));
    }
    let parts_classes = |other: &PermissionRule| match other.target {
        Target::Path(..) | Target::WorkingDirectory => is_for_paths,
        _ => discriminant(&other.target) == discriminant(&rule.target),
    };
    let mut brought_in = HashSet::default();
    while brought_in.len() <= MOST_RULES {
        let Some(words) = representatives(&patterns, well_formed(rule)) else { return Coverage::TooComplex };
        let (mut witnesses, known) = (Vec::new(), brought_in.len());
        let calls =
            words.iter().filter_map(|word| call_for(rule, word, place)).filter(|call| rule.matches(call, place));
        for call in calls {
            let settling = settle(&call);
            if settling.is_none() {
                witnesses.push(call);
            }
            for other in settling.into_iter().flatten().filter(|other| parts_classes(other)) {
                if brought_in.insert(Arc::as_ptr(&other)) {
                    let Some(more) = regexes(&other, place) else { return Coverage::TooComplex };
                    patterns.extend(more);
                }
            }
            if witnesses.len() == MOST_WITNESSES {
                break;
            }
        }
        if !witnesses.is_empty() {
            return Coverage::Uncovered(witnesses);
        }
        if brought_in.len() == known {
            return Coverage::Covered;
        }
    }
    Coverage::TooComplex
}

/// The shortest well-formed word of the first pattern for each state of the automaton over them all.
fn representatives(patterns: &[String], well_formed: &str) -> Option<Vec<String>> {
    let mut automata =
        [Automaton::new(patterns.get(..1)?)?, Automaton::new(&[well_formed.to_owned()])?, Automaton::new(patterns)?];
    let mut classes = HashSet::default();
    let class = |byte: &u8| automata.each_ref().map(|automaton| automaton.dfa.byte_classes().get(*byte));
    let alphabet: Vec<u8> =
        PREFERRED.iter().copied().chain(b'!'..=u8::MAX).filter(|byte| classes.insert(class(byte))).collect();

    let first = automata.each_ref().map(|automaton| automaton.start);
    let (mut words, mut seen, mut pending) =
        (Vec::new(), HashSet::from_iter([first]), VecDeque::from([(first, Vec::new())]));
    while let Some((states, word)) = pending.pop_front() {
        if automata[0].accepts(states[0])? && automata[1].accepts(states[1])? {
            words.push(String::from_utf8_lossy(&word).into_owned());
        }
        for &byte in &alphabet {
            let next = automata[0].step(states[0], byte)?;
            if next.is_dead() {
                continue;
            }
            let next = [next, automata[1].step(states[1], byte)?, automata[2].step(states[2], byte)?];
            if !next[1].is_dead() && seen.insert(next) {
                pending.push_back((next, [word.as_slice(), &[byte]].concat()));
            }
        }
        if seen.len() > limits::PATTERN_STATES {
            return None;
        }
    }
    Some(words)
}

struct Automaton {
    dfa: DFA,
    cache: Cache,
    start: LazyStateID,
}

impl Automaton {
    fn new(patterns: &[String]) -> Option<Self> {
        // Clearing the cache would give the states new ids, so a full one is a failure.
        let config =
            DFA::config().match_kind(MatchKind::All).cache_capacity(16 << 20).minimum_cache_clear_count(Some(0));
        let dfa = DFA::builder()
            .configure(config)
            .syntax(syntax::Config::new().unicode(false).utf8(false).dot_matches_new_line(true))
            .thompson(thompson::Config::new().utf8(false))
            .build_many(patterns)
            .ok()?;
        let mut cache = dfa.create_cache();
        let start = dfa.start_state(&mut cache, &start::Config::new().anchored(Anchored::Yes)).ok()?;
        Some(Self { dfa, cache, start })
    }

    fn step(&mut self, state: LazyStateID, byte: u8) -> Option<LazyStateID> {
        self.dfa.next_state(&mut self.cache, state, byte).ok()
    }

    fn accepts(&mut self, state: LazyStateID) -> Option<bool> {
        self.dfa.next_eoi_state(&mut self.cache, state).ok().map(|end| end.is_match())
    }
}

#[cfg(test)]
mod tests {

    use super::*;
    use crate::host::ToolEntry;
    use crate::host::permissions::List;
    use crate::source::Span;

    fn rules(texts: &[&str]) -> Vec<Arc<PermissionRule>> {
        let entries = texts.iter().map(|text| ToolEntry { text: text.to_string(), span: Span::whole("") });
        PermissionRule::list(entries, List::Deny, None)
    }

    #[test]
    fn the_shortest_witness_is_found_or_none_exists() {
        let place = Place::new(Path::new(crate::testing::ROOT), None, None);
        for (rule, covers, expected) in [
            (&["Bash(git diff *)"][..], &["Bash(git *)"][..], None),
            (&["Bash(git *)"], &["Bash(git diff *)", "Bash(git)"], Some("Bash(git x)")),
            (&["Bash(make:*)"], &["Bash(make *)"], None),
            (&["Bash(make*)"], &["Bash(make *)"], Some("Bash(makex)")),
            (&["Bash(make *)"], &["Bash"], None),
            (&["Read(./.env)"], &["Read(**/.env*)"], None),
            (&["Read(.env)"], &["Read(/.env)"], Some("Read(x/.env)")),
            (&["Edit(a/[bc])"], &["Edit(a/b)", "Edit(a/c)"], None),
            (&["Read(.env.*)"], &["Read(.env.*)", "Read(!.env.a)"], Some("Read(.env.a)")),
            (&["Read(.env.*)", "Read(!.env.a)"], &["Read(.env*)", "Read(!.env.a)"], None),
            (&["WebFetch(domain:*.a.example)"], &["WebFetch(domain:*.example)"], None),
            (
                &["WebFetch(domain:*.a.example)"],
                &["WebFetch(domain:a.example)"],
                Some("WebFetch(https://x.a.example/)"),
            ),
            (&["mcp__db"], &["mcp__db__*"], None),
            (&["mcp__db"], &["mcp__db__get_*"], Some("mcp__db__x")),
        ] {
            let witness = match coverage(&rules(rule)[0], &[&rules(covers).into_iter().collect()], &place) {
                Coverage::Uncovered(calls) => Some(calls[0].written(&place)),
                Coverage::Covered => None,
                Coverage::TooComplex => panic!("{rule:?}"),
            };
            assert_eq!(witness.as_deref(), expected, "{rule:?} by {covers:?}");
        }
    }

    #[test]
    fn a_pattern_that_explodes_is_given_up() {
        let (place, rule) = (Place::new(Path::new("/p"), None, None), format!("Read(*a{})", "?".repeat(40)));
        assert!(matches!(coverage(&rules(&[&rule])[0], &[], &place), Coverage::TooComplex));
    }
}
