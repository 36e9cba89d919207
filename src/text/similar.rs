//! Finds the name that a slip stands for.

use super::shortened;

/// Comparing two texts takes the product of their lengths.
const LONGEST_NAME: usize = 128;

/// Lower case with nothing but letters and digits, so that `max_turns` meets `maxTurns`.
pub fn folded(text: &str) -> String {
    text.chars()
        .filter(|character| character.is_alphanumeric())
        .map(|character| character.to_ascii_lowercase())
        .collect()
}

/// How many ASCII letters and digits `text` has, and a bit for each that occurs. One edit changes two bits at most.
fn letters(text: &str) -> (usize, u64) {
    let letters = text.bytes().filter(u8::is_ascii_alphanumeric);
    letters.fold((0, 0), |(count, set), letter| (count + 1, set | 1 << (letter.to_ascii_lowercase() % 64)))
}

/// The one candidate that `word` is a slip for. Two equally near ones give none.
pub fn near_miss<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let (length, set) = letters(word);
    let allowed = match length {
        0..=2 => 0,
        3..=8 => 1,
        _ => 2,
    };
    let (mut best, mut best_distance, mut tied) = (None, allowed + 1, false);
    for candidate in candidates {
        let is_far = |(other_length, other_set): (usize, u64)| {
            length.abs_diff(other_length) > allowed || (set ^ other_set).count_ones() as usize > 2 * allowed
        };
        if candidate.len() + allowed < length
            || candidate.len() > LONGEST_NAME
            || is_far(letters(candidate))
            || best == Some(candidate)
        {
            continue;
        }
        let distance = strsim::osa_distance(&folded(&shortened(word, LONGEST_NAME)), &folded(candidate));
        if distance <= best_distance {
            tied = distance == best_distance;
            (best, best_distance) = (Some(candidate), distance);
        }
    }
    if tied || best_distance > allowed {
        return None;
    }
    best
}

/// The candidate most like `word`, however far it is.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = shortened(word, LONGEST_NAME);
    let likeness = |candidate: &str| strsim::normalized_damerau_levenshtein(&word, &shortened(candidate, LONGEST_NAME));
    candidates.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_near_miss_needs_one_candidate() {
        assert_eq!(near_miss("sonet", ["sonnet", "opus"]), Some("sonnet"));
        assert_eq!(near_miss("max_turns", ["maxTurns"]), Some("maxTurns"));
        assert_eq!(near_miss("cast", ["cost", "cart"]), None);
        assert_eq!(near_miss("cargo", ["Read", "Grep"]), None);
    }
}
