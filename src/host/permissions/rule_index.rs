//! Finds the few rules that could match a text, by a piece of plain text that each of them needs.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::PermissionRule;
use crate::groups::grouped;

/// Longer plain text is cut into pieces, to keep the automaton small.
const KEY_BYTES: usize = 48;
/// Up to so many keys, trying every rule is quicker than building an automaton.
const FEW_KEYS: usize = 24;

pub(super) struct RuleIndex {
    /// The rules of each key, in their own order. The longest key comes first.
    buckets: Vec<(Vec<u8>, Vec<Arc<PermissionRule>>)>,
    keys: Option<AhoCorasick>,
}

impl RuleIndex {
    /// Each rule comes with the plain text that is in everything it matches, and is filed under the rarest piece.
    pub fn new<'a>(rules: impl Iterator<Item = (&'a Arc<PermissionRule>, Vec<&'a str>)>) -> Self {
        let pieces_of = |literals: Vec<&str>| -> Vec<Vec<u8>> {
            literals.iter().flat_map(|text| text.as_bytes().chunks(KEY_BYTES)).map(<[u8]>::to_ascii_lowercase).collect()
        };
        let rules: Vec<_> = rules.map(|(rule, literals)| (rule, pieces_of(literals))).collect();
        let mut counts = HashMap::<&[u8], usize>::new();
        for piece in rules.iter().flat_map(|(_, pieces)| pieces) {
            *counts.entry(piece).or_default() += 1;
        }
        let groups = grouped(&rules, |(_, pieces)| {
            let rarest = pieces.iter().min_by_key(|piece| (counts.get(piece.as_slice()), Reverse(piece.len())));
            rarest.cloned().unwrap_or_default()
        });
        let mut buckets: Vec<(Vec<u8>, Vec<_>)> = groups
            .into_iter()
            .map(|(key, members)| (key, members.into_iter().map(|(rule, _)| Arc::clone(rule)).collect()))
            .collect();
        buckets.sort_by_key(|(key, _)| Reverse(key.len()));
        let mut builder = AhoCorasick::builder();
        builder.ascii_case_insensitive(true).prefilter(false).kind(Some(AhoCorasickKind::ContiguousNFA));
        let keys = buckets.iter().map(|(key, _)| key).filter(|key| !key.is_empty());
        let keys = if buckets.len() > FEW_KEYS { builder.build(keys).ok() } else { None };
        Self { buckets, keys }
    }

    /// The most specific rule that `matches` takes, and the length of its key.
    pub fn find(
        &self,
        text: &str,
        matches: &impl Fn(&PermissionRule) -> bool,
    ) -> Option<(usize, &Arc<PermissionRule>)> {
        let in_bucket = |at: usize| {
            let (key, rules) = self.buckets.get(at)?;
            Some((key.len(), rules.iter().find(|rule| matches(rule))?))
        };
        let Some(keys) = &self.keys else { return (0..self.buckets.len()).find_map(in_bucket) };
        let mut found: Vec<_> = keys.find_overlapping_iter(text).map(|key| key.pattern().as_usize()).collect();
        // The rules without any plain text come last, and could match anything.
        found.push(keys.patterns_len());
        found.sort_unstable();
        found.dedup();
        found.into_iter().find_map(in_bucket)
    }
}
