//! Rules, indexed so that a call meets only those that could match it.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::call::host_of;
use super::rule_index::RuleIndex;
use super::{Access, Call, CommandPattern, PermissionRule, Place, Target};
use crate::source::paths;

/// Sessions that read the same file share its part, so its rules are indexed once.
#[derive(Clone, Default)]
pub struct RuleSet {
    parts: Vec<Arc<Part>>,
}

struct Part {
    rules: Vec<Arc<PermissionRule>>,
    /// By [`Subject`].
    indexes: [OnceLock<RuleIndex>; 4],
}

/// The text that a rule is looked up by.
#[derive(Clone, Copy, PartialEq)]
enum LookupText {
    Tool,
    /// A command, a host, or the name of an agent or a skill.
    Argument,
    Path,
    /// The rule's own, where it has no pattern.
    Text,
}

impl LookupText {
    /// Also the plain text that is in everything that the rule matches.
    fn of(rule: &PermissionRule) -> Option<(Self, Vec<&str>)> {
        Some(match &rule.target {
            Target::Tool(names) => (Self::Tool, names.literals()),
            Target::WorkingDirectory => (Self::Tool, vec![&rule.tool]),
            Target::Name(names) | Target::Domain(names) => (Self::Argument, names.literals()),
            Target::Command(pattern) => (Self::Argument, pattern.literals()),
            Target::Path(_, pattern) => (Self::Path, pattern.literals().collect()),
            Target::Parameter => (Self::Text, vec![&rule.text]),
            Target::Void(_) => return None,
        })
    }
}

impl Part {
    fn index(&self, subject: LookupText) -> &RuleIndex {
        self.indexes[subject as usize].get_or_init(|| {
            let filed = self.rules.iter().filter_map(|rule| {
                let (_, literals) = LookupText::of(rule).filter(|(own, _)| *own == subject)?;
                Some((rule, literals))
            });
            RuleIndex::new(filed)
        })
    }
}

impl FromIterator<Arc<PermissionRule>> for RuleSet {
    fn from_iter<I: IntoIterator<Item = Arc<PermissionRule>>>(rules: I) -> Self {
        let rules: Vec<_> = rules.into_iter().collect();
        if rules.is_empty() {
            return Self::default();
        }
        Self { parts: vec![Arc::new(Part { rules, indexes: Default::default() })] }
    }
}

impl RuleSet {
    pub fn joined<'a>(sets: impl Iterator<Item = &'a Self>) -> Self {
        Self { parts: sets.flat_map(|set| &set.parts).cloned().collect() }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<PermissionRule>> + Clone {
        self.parts.iter().flat_map(|part| &part.rules)
    }

    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    /// The rule that is about every call of this tool.
    pub fn for_tool(&self, tool: &str) -> Option<&Arc<PermissionRule>> {
        self.find(LookupText::Tool, tool, |rule| rule.names_tool(tool))
    }

    /// The rule for Bash whose pattern matches this text, and passes `is_wanted`.
    pub fn for_command(&self, text: &str, is_wanted: impl Fn(&CommandPattern) -> bool) -> Option<&Arc<PermissionRule>> {
        let matches = |rule: &PermissionRule| matches!(&rule.target, Target::Command(pattern) if rule.tool != "PowerShell" && is_wanted(pattern) && pattern.matches(text));
        let found = self.find(LookupText::Argument, text, matches);
        match super::pattern::with_single_blanks(text) {
            Cow::Owned(spaced) if found.is_none() => self.find(LookupText::Argument, &spaced, matches),
            _ => found,
        }
    }

    pub fn for_path(&self, access: Access, path: &Path, place: &Place) -> Option<&Arc<PermissionRule>> {
        if self.is_empty() {
            return None;
        }
        self.find(LookupText::Path, &paths::posix_text(path), |rule| rule.covers_path(access, path, place))
    }

    /// The rule that matches the call as it is written.
    pub fn for_call(&self, call: &Call, place: &Place) -> Option<&Arc<PermissionRule>> {
        let matches = |rule: &PermissionRule| rule.matches(call, place);
        self.find(LookupText::Tool, call.tool(), matches).or_else(|| match call {
            Call::File { access, path, .. } => self.for_path(*access, path, place),
            Call::Command { line, .. } => self.find(LookupText::Argument, &line.text, matches),
            Call::Fetch(url) => self.find(LookupText::Argument, host_of(url), matches),
            Call::Agent(name) | Call::Skill(name) => self.find(LookupText::Argument, name, matches),
            Call::Plain(_) => None,
        })
    }

    /// The rule that names this agent or skill, as against its whole tool.
    pub fn for_name(&self, tool: &str, name: &str) -> Option<&Arc<PermissionRule>> {
        self.find(LookupText::Argument, name, |rule| {
            rule.tool == tool && matches!(&rule.target, Target::Name(names) if names.matches(name))
        })
    }

    /// The rule about some other input of a tool that is written just so.
    pub fn for_parameter(&self, text: &str) -> Option<&Arc<PermissionRule>> {
        self.find(LookupText::Text, text, |rule| rule.text == text)
    }

    /// The most specific, and of those the first.
    fn find(
        &self,
        subject: LookupText,
        text: &str,
        matches: impl Fn(&PermissionRule) -> bool,
    ) -> Option<&Arc<PermissionRule>> {
        let found = self.parts.iter().filter_map(|part| part.index(subject).find(text, &matches));
        found.min_by_key(|(specificity, _)| Reverse(*specificity)).map(|(_, rule)| rule)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::host::permissions::List;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Default::default() })]

        #[test]
        fn the_index_finds_a_rule_wherever_one_matches(
            specifiers in prop::collection::vec(r"([abAB/ ?]|\*|\*\*|:\*|\\\*|\[ab\]){1,6}", 0..120),
            text in r"[abAB*][abAB/ *]{0,7}",
        ) {
            let place = Place::new(Path::new(crate::testing::ROOT), None, None);
            for tool in ["Bash", "Read", "Skill"] {
                let rules = specifiers.iter().map(|specifier| PermissionRule::made_up(format!("{tool}({specifier})"), List::Deny));
                let Ok(call) = Call::new(tool, &text, &place) else { continue };
                // With one match among many misses, no other rule can stand in for one that the index loses.
                let (matching, others): (Vec<_>, Vec<_>) = rules.partition(|rule| rule.matches(&call, &place));
                for rule in matching {
                    let set: RuleSet = others.iter().chain([&rule]).cloned().collect();
                    prop_assert_eq!(set.for_call(&call, &place).map(|found| &found.text), Some(&rule.text));
                }
            }
        }
    }
}
