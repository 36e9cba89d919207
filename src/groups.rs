//! Sorts items into groups.

use std::hash::Hash;

use foldhash::HashMap;

/// The items that share a key, in the order of each group's first member.
pub fn grouped<T, K: Clone + Eq + Hash>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<(K, Vec<T>)> {
    let (mut groups, mut positions) = (Vec::<(K, Vec<T>)>::new(), HashMap::default());
    for item in items {
        let key = key(&item);
        let at = *positions.entry(key.clone()).or_insert(groups.len());
        match groups.get_mut(at) {
            Some((_, members)) => members.push(item),
            None => groups.push((key, vec![item])),
        }
    }
    groups
}
