//! The allow rule that somebody evidently wrote for a call, and why it does not end the prompt.
//!
//! For example, `Bash(npm run test:*)` does not match `npm run test:unit`, because its `:*` stands for further words.
//! A near miss is no part of the verdict. It answers "why does it ask, although I allowed it?".

use std::sync::Arc;

use super::{Actor, Call, Decision, Flaw, Ground, Invocation, List, PermissionRule, Reason, Target, host_of};
use crate::programs::unversioned;

/// From the closest miss to the farthest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Miss {
    /// It matches, and something else makes the call ask.
    Overruled,
    DroppedInAutoMode,
    Void,
    WordGoesOn,
    HasNoWildcard,
    VariableInFront,
    ProgramInFront,
    OtherSpelling,
    WordsBetween,
    OneSlash,
    Subdomain,
    OtherArguments,
}

impl Actor<'_> {
    /// One for the call, or for each command of its line that asks.
    pub fn near_misses(&self, call: &Call, decision: &Decision) -> Vec<Ground> {
        if !decision.would_ask() {
            return Vec::new();
        }
        let rules = || {
            self.session
                .settings
                .rules(List::Allow)
                .iter()
                .chain(self.skill.into_iter().flat_map(|skill| skill.grants.iter()))
        };
        let closest = |miss: &dyn Fn(&PermissionRule) -> Option<Miss>| {
            let misses = rules().filter_map(|rule| Some((miss(rule)?, rule)));
            let (miss, rule) = misses.min_by_key(|(miss, rule)| (*miss, std::cmp::Reverse(rule.text.len())))?;
            let is_in_force = self
                .rules(List::Allow)
                .into_iter()
                .flatten()
                .flat_map(|rules| rules.iter())
                .any(|kept| Arc::ptr_eq(kept, rule));
            let miss = if miss == Miss::Overruled && !is_in_force { Miss::DroppedInAutoMode } else { miss };
            Some(Ground::new(Reason::NearMiss(Arc::clone(rule), miss), Some(&rule.span)))
        };
        let Call::Command { line, .. } = call else {
            return Vec::from_iter(closest(&|rule| self.miss_of_call(rule, call)));
        };
        let asks = |text: &str| {
            decision.parts.is_empty() || decision.parts.iter().any(|(part, own)| part == text && own.would_ask())
        };
        let commands =
            line.commands.iter().filter(|command| !command.words.is_empty() && asks(line.slice(&command.range)));
        commands
            .take(crate::source::limits::EXPLAINED_COMMANDS)
            .filter_map(|command| closest(&|rule| miss_of_command(rule, Invocation::new(line, command))))
            .collect()
    }

    fn miss_of_call(&self, rule: &PermissionRule, call: &Call) -> Option<Miss> {
        let place = &self.session.place;
        let matches_as = |text: String| PermissionRule::made_up(text, List::Allow).matches(call, place);
        match (&rule.target, call) {
            _ if rule.matches(call, place) => Some(Miss::Overruled),
            (Target::Void(Flaw::NeverConsulted(access)), _) => {
                matches_as(format!("{access}({})", rule.specifier()?)).then_some(Miss::Void)
            }
            (Target::Void(_), _) => rule.tool.eq_ignore_ascii_case(call.tool()).then_some(Miss::Void),
            (Target::Path(..), _) => matches_as(rule.text.replacen("(/", "(//", 1)).then_some(Miss::OneSlash),
            (Target::Domain(hosts), Call::Fetch(url)) => {
                host_of(url).ends_with(&format!(".{}", hosts.sample())).then_some(Miss::Subdomain)
            }
            _ => None,
        }
    }
}

fn miss_of_command(rule: &PermissionRule, written: Invocation) -> Option<Miss> {
    let call = written.for_allowing();
    let words: Vec<_> = call.words.iter().map(|word| word.text.as_str()).collect();
    let text = words.join(" ");
    let Some(pattern) = rule.command_pattern().filter(|_| rule.tool == "Bash") else {
        let names_program = rule.text.to_lowercase().starts_with(&format!("bash({}", call.program()));
        return if rule.names_tool("Bash") {
            Some(Miss::Overruled)
        } else {
            (rule.flaw().is_some() && names_program).then_some(Miss::Void)
        };
    };
    let stem = pattern.prefix().trim();
    let wanted: Vec<_> = stem.split(' ').collect();
    let (program, mut rest) = (words.first()?, words.iter());
    Some(if pattern.matches(&call.written()) || (call.assignments.is_empty() && pattern.matches(&text)) {
        Miss::Overruled
    } else if pattern.matches(&text) {
        Miss::VariableInFront
    } else if stem.is_empty() {
        return None;
    } else if pattern.is_exact() && text.starts_with(&format!("{stem} ")) {
        Miss::HasNoWildcard
    } else if text.starts_with(stem) && wanted[0] == *program && pattern.stem().is_some() {
        Miss::WordGoesOn
    } else if wanted[0] != *program
        && unversioned(wanted[0]) == unversioned(program)
        && words[1..].starts_with(&wanted[1..])
    {
        Miss::OtherSpelling
    } else if wanted[0] != *program {
        let start = crate::programs::Usage::of_words(&words, false).start;
        return (start > 0 && pattern.matches(&words[start..].join(" "))).then_some(Miss::ProgramInFront);
    } else if wanted.iter().all(|word| rest.any(|own| own == word)) {
        Miss::WordsBetween
    } else if wanted.len() > 2 && words.starts_with(&wanted[..2]) {
        Miss::OtherArguments
    } else {
        return None;
    })
}
