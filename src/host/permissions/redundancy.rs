//! The allow rules of one file that change no verdict, in any session.
//!
//! A rule can go if it repeats an earlier one, if another rule of the same file covers it, or if it is a piece of shell
//! syntax such as `Bash(done)`. Covering is not enough by itself: auto mode drops `npm run *` and keeps `npm run build`,
//! and only an exact rule approves `find -exec`. So each covered rule's own call is put to `decide`, with and without it.

use std::mem::discriminant;
use std::sync::Arc;

use foldhash::HashSet;

use super::language::{self, Coverage};
use super::{Actor, CommandPattern, List, PermissionRule, Place, RuleSet, Target, auto};
use crate::host::{CATALOG, DEFAULT_MODE, Launch, Session, Settings, SettingsFile};
use crate::syntax::shell::{Construct, Line};

/// Where there are more rules with wildcards for paths and names, those are not compared with each other.
const MOST_COMPARED: usize = 64;
const OPENING_KEYWORDS: [&str; 5] = ["case", "for", "if", "until", "while"];
const INNER_KEYWORDS: [&str; 8] = ["do", "done", "elif", "else", "esac", "fi", "then", "}"];

#[derive(Clone, Copy, PartialEq)]
pub enum Redundancy {
    Repeat,
    Covered,
    Fragment,
}

/// In the file's order.
pub fn redundant_rules<'a>(file: &'a SettingsFile, session: &Session) -> Vec<(&'a Arc<PermissionRule>, Redundancy)> {
    let rules: Vec<_> = file.list(List::Allow).iter().collect();
    // What follows a `!` rule means something else than what precedes it.
    let has_negation = rules.iter().any(|rule| rule.is_negation());
    let mut seen = HashSet::default();
    let by_itself = rules.iter().map(|rule| match rule.command_pattern() {
        _ if rule.flaw().is_some() || (has_negation && matches!(rule.target, Target::Path(..))) => None,
        Some(pattern) if rule.tool == "Bash" && is_fragment(pattern) => Some(Redundancy::Fragment),
        Some(pattern) => (!seen.insert((&rule.tool, Ok(pattern)))).then_some(Redundancy::Repeat),
        None => (!seen.insert((&rule.tool, Err(&rule.text)))).then_some(Redundancy::Repeat),
    });
    let mut found: Vec<_> = by_itself.collect();

    let left = || {
        rules.iter().zip(&found).filter(|(rule, found)| found.is_none() && rule.flaw().is_none()).map(|(rule, _)| *rule)
    };
    let covers = Covers::of(left().filter(|rule| !has_negation || !matches!(rule.target, Target::Path(..))));
    let covered: Vec<_> =
        (0..rules.len()).filter(|at| found[*at].is_none() && covers.cover(rules[*at], &session.place)).collect();
    if !covered.is_empty() {
        let before = alone(left(), file, session);
        covered.iter().for_each(|at| found[*at] = Some(Redundancy::Covered));
        let after =
            alone(rules.iter().zip(&found).filter(|(_, found)| found.is_none()).map(|(rule, _)| *rule), file, session);
        let actors = [DEFAULT_MODE, CATALOG.permission_modes.auto.as_str()]
            .map(|mode| [&before, &after].map(|session| Actor::unbound(session).stand_in(mode)));
        for at in covered {
            let calls = language::samples(rules[at], &session.place);
            if calls
                .iter()
                .any(|call| actors.iter().any(|[old, new]| old.decide(call).verdict != new.decide(call).verdict))
            {
                found[at] = None;
            }
        }
    }
    rules.into_iter().zip(found).filter_map(|(rule, found)| Some((rule, found?))).collect()
}

/// Whether it starts with a keyword of the shell, and is no whole command. No line that can run matches it.
fn is_fragment(pattern: &CommandPattern) -> bool {
    let text = pattern.prefix();
    let is_whole_word = pattern.is_exact() || pattern.stem().is_some() || text.contains(' ');
    if !is_whole_word {
        return false;
    }
    let Some(word) = text.split([' ', ';']).next() else { return false };
    let is_unfinished = || !pattern.is_exact() || Line::parse(text).has(Construct::SyntaxError);
    INNER_KEYWORDS.contains(&word) || (OPENING_KEYWORDS.contains(&word) && is_unfinished())
}

/// A session with these rules and nothing else, so that no other file can hide a difference.
fn alone<'a>(rules: impl Iterator<Item = &'a Arc<PermissionRule>>, file: &SettingsFile, session: &Session) -> Session {
    let launch = Launch::default();
    let settings = Settings::merge(vec![Arc::new(file.with_only(rules.cloned().collect()))], Arc::default(), &launch);
    Session::new(launch, settings, Arc::clone(&session.extensions), session.place.clone())
}

/// The rules that match more than one call.
struct Covers {
    commands: RuleSet,
    commands_in_auto_mode: RuleSet,
    others: Vec<Arc<PermissionRule>>,
    other_set: RuleSet,
}

impl Covers {
    fn of<'a>(rules: impl Iterator<Item = &'a Arc<PermissionRule>>) -> Self {
        let (commands, others): (Vec<_>, Vec<_>) =
            rules.filter(|rule| is_wide(rule)).cloned().partition(|rule| rule.tool == "Bash");
        Self {
            commands_in_auto_mode: commands.iter().filter(|rule| !auto::drops(rule, false)).cloned().collect(),
            commands: commands.into_iter().collect(),
            other_set: others.iter().cloned().collect(),
            others,
        }
    }

    fn cover(&self, rule: &Arc<PermissionRule>, place: &Place) -> bool {
        if let Some(pattern) = rule.command_pattern() {
            let is_in = |rules: &RuleSet| {
                rules.for_tool("Bash").is_some()
                    || rules.for_command(&pattern.sample(), |other| other != pattern && other.covers(pattern)).is_some()
            };
            return rule.tool == "Bash"
                && is_in(&self.commands)
                && (is_in(&self.commands_in_auto_mode) || auto::drops(rule, false));
        }
        // A bare `WebFetch` does not open a host in the sandbox as a domain does, so only rules of one kind cover each other.
        let covers = |other: &Arc<PermissionRule>| {
            !Arc::ptr_eq(other, rule)
                && discriminant(&other.target) == discriminant(&rule.target)
                && (other.tool == rule.tool || matches!(rule.target, Target::Tool(_)))
                && language::samples(rule, place).first().is_some_and(|call| other.matches(call, place))
                && matches!(
                    language::coverage(rule, &[&RuleSet::from_iter([Arc::clone(other)])], place),
                    Coverage::Covered
                )
        };
        if self.others.len() <= MOST_COMPARED {
            return self.others.iter().any(covers);
        }
        language::rule_for_sample(rule, &self.other_set, place).is_some_and(covers)
    }
}

fn is_wide(rule: &PermissionRule) -> bool {
    match &rule.target {
        Target::Command(pattern) => rule.tool == "Bash" && !pattern.is_exact(),
        Target::Tool(names) => rule.tool == "Bash" || !names.is_exact(),
        _ => rule.text.contains('*'),
    }
}
