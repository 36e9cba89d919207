//! Pieces of a message.

use std::borrow::Cow;

use super::{masked, near_miss, printable};

const QUOTED_CHARS: usize = 100;
const LISTED_ITEMS: usize = 8;

pub fn shortened(text: &str, characters: usize) -> Cow<'_, str> {
    if text.len() <= characters {
        return text.into();
    }
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// A value in backticks, cut to a length that suits a message. One that is more than a name has its secrets masked.
pub fn code(text: &str) -> String {
    let is_name = !text.bytes().any(|byte| b"()=".contains(&byte)) && (!text.contains(':') || !text.contains("://"));
    let text = if is_name { text.into() } else { masked(text) };
    verbatim(&text)
}

/// The same for a text that is known to hold no secret.
pub fn verbatim(text: &str) -> String {
    ["`", &printable(&shortened(text, QUOTED_CHARS)), "`"].concat()
}

/// The same for a command or a permission rule, any word of which may be a secret.
pub fn command(text: &str) -> String {
    code(&masked(text))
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
    fn long_series_are_counted() {
        assert_eq!(all_of(["a", "b", "c"]), "a, b and c");
        assert_eq!(one_of(["x"; 10]), "x, x, x, x, x, x, x, x or 2 more");
    }
}
