//! Turns text from files into pieces of a message.

use std::borrow::Cow;

const QUOTED_CHARS: usize = 100;
const LISTED_ITEMS: usize = 8;
/// Comparing two texts takes the product of their lengths.
const LONGEST_NAME: usize = 128;

/// Characters that move the cursor, reorder the line or cannot be seen.
pub fn is_unprintable(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}')
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}')
}

/// One line that a terminal shows as it is. GitHub's runner obeys `##[` anywhere in a line, so that is escaped too.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) && !text.contains("##[") {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unprintable(character) { escaped.extend(character.escape_default()) } else { escaped.push(character) }
    }
    escaped.replace("##[", "##\\[").into()
}

pub fn shortened(text: &str, characters: usize) -> Cow<'_, str> {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// A value in backticks, cut to a length that suits a message.
pub fn code(text: &str) -> String {
    format!("`{}`", printable(&shortened(text, QUOTED_CHARS)))
}

/// "a, b and c"
pub fn all_of(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    series(items, "and")
}

/// "a, b or c"
pub fn one_of(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    series(items, "or")
}

fn series(items: impl IntoIterator<Item = impl AsRef<str>>, conjunction: &str) -> String {
    let mut items = items.into_iter();
    let show = |item: &str| shortened(item, QUOTED_CHARS + 3).into_owned();
    let mut shown: Vec<String> = items.by_ref().take(LISTED_ITEMS).map(|item| show(item.as_ref())).collect();
    match items.count() {
        0 => {}
        rest => shown.push(format!("{rest} more")),
    }
    match shown.split_last() {
        Some((last, first)) if !first.is_empty() => format!("{} {conjunction} {last}", first.join(", ")),
        _ => shown.concat(),
    }
}

/// "1 file", "2 files"
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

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
    best.filter(|_| !tied && best_distance <= allowed)
}

/// The candidate most like `word`, however far it is.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = shortened(word, QUOTED_CHARS);
    let likeness = |candidate: &str| strsim::normalized_damerau_levenshtein(&word, &shortened(candidate, LONGEST_NAME));
    candidates.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

/// "did you mean `b`?" for a near miss, and otherwise the choices.
pub fn suggest_choice(word: &str, choices: &[String]) -> String {
    match near_miss(word, choices.iter().map(String::as_str)) {
        Some(meant) => did_you_mean(meant),
        None => format!("use {}", one_of(choices.iter().map(|choice| code(choice)))),
    }
}

pub fn did_you_mean(meant: &str) -> String {
    format!("did you mean {}?", code(meant))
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

    #[test]
    fn escapes_and_direction_marks_become_text() {
        assert_eq!(printable("a\x1b[2J\u{202e}\nb"), "a\\u{1b}[2J\\u{202e}\\nb");
    }

    #[test]
    fn long_series_are_counted() {
        assert_eq!(all_of(["a", "b", "c"]), "a, b and c");
        assert_eq!(one_of(["x"; 10]), "x, x, x, x, x, x, x, x or 2 more");
    }
}
