//! Finds the few rules that could match a text, by a piece of plain text that each of them needs.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;

use super::PermissionRule;
use crate::groups::grouped;

/// Longer plain text is cut into pieces, which bounds the work at each place in a text.
const KEY_BYTES: usize = 48;

pub(super) struct RuleIndex {
    /// In the order of their keys.
    buckets: Vec<Bucket>,
    /// The [`bit_of`] each key's start. No key starts at most places in a text, and this tells so at once.
    starts: u128,
}

struct Bucket {
    /// In lower case. It is empty for the rules without any plain text.
    key: Vec<u8>,
    /// Where its first rule stands among the others.
    place: usize,
    rules: Vec<Arc<PermissionRule>>,
}

impl RuleIndex {
    /// Each rule comes with the plain text that is in everything it matches, and is filed under the rarest piece.
    pub fn new<'a>(rules: impl Iterator<Item = (&'a Arc<PermissionRule>, Vec<&'a str>)>) -> Self {
        let pieces_of = |literals: Vec<&str>| -> Vec<Vec<u8>> {
            literals.iter().flat_map(|text| text.as_bytes().chunks(KEY_BYTES)).map(<[u8]>::to_ascii_lowercase).collect()
        };
        let rules: Vec<_> = rules.map(|(rule, literals)| (rule, pieces_of(literals))).collect();
        let mut counts = HashMap::<&[u8], usize>::default();
        for piece in rules.iter().flat_map(|(_, pieces)| pieces) {
            *counts.entry(piece).or_default() += 1;
        }
        let groups = grouped(&rules, |(_, pieces)| {
            let rarest = pieces.iter().min_by_key(|piece| (counts.get(piece.as_slice()), Reverse(piece.len())));
            rarest.cloned().unwrap_or_default()
        });
        let mut buckets = Vec::with_capacity(groups.len());
        for (place, (key, members)) in groups.into_iter().enumerate() {
            buckets.push(Bucket { key, place, rules: members.into_iter().map(|(rule, _)| Arc::clone(rule)).collect() });
        }
        buckets.sort_unstable_by(|a, b| a.key.cmp(&b.key));
        let starts = buckets.iter().filter_map(|bucket| bucket.key.first()).fold(0, |bits, byte| bits | bit_of(*byte));
        Self { buckets, starts }
    }

    /// The most specific rule that `matches` takes, and the length of its key.
    pub fn find(
        &self,
        text: &str,
        matches: &impl Fn(&PermissionRule) -> bool,
    ) -> Option<(usize, &Arc<PermissionRule>)> {
        if self.buckets.is_empty() {
            return None;
        }
        let mut found = Vec::from_iter(self.buckets.first().filter(|bucket| bucket.key.is_empty()));
        for (start, _) in text.bytes().enumerate().filter(|(_, byte)| self.starts & bit_of(*byte) != 0) {
            self.add_starting(&text.as_bytes()[start..], &mut found);
        }
        found.sort_unstable_by_key(|bucket| (Reverse(bucket.key.len()), bucket.place));
        found.dedup_by_key(|bucket| bucket.place);
        found.into_iter().find_map(|bucket| Some((bucket.key.len(), bucket.rules.iter().find(|rule| matches(rule))?)))
    }

    /// Adds the buckets whose key `text` starts with. Each byte narrows the run of keys that are still in question.
    fn add_starting<'a>(&'a self, text: &[u8], found: &mut Vec<&'a Bucket>) {
        let mut run = self.buckets.as_slice();
        for (depth, byte) in text.iter().map(u8::to_ascii_lowercase).enumerate() {
            run = &run[run.partition_point(|bucket| bucket.key.get(depth) < Some(&byte))..];
            let Some(first) = run.first().filter(|bucket| bucket.key.get(depth) == Some(&byte)) else { return };
            run = &run[..run.partition_point(|bucket| bucket.key.get(depth) == Some(&byte))];
            if first.key.len() == depth + 1 {
                found.push(first);
            }
        }
    }
}

fn bit_of(byte: u8) -> u128 {
    1 << (byte.to_ascii_lowercase() % 128)
}
