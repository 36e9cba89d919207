//! Keeps text from a file from acting on a terminal or a runner.

use std::borrow::Cow;

/// Characters that move the cursor, reorder the line or cannot be seen.
pub fn is_unprintable(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}')
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}')
}

/// One line that a terminal shows as it is. GitHub's runner obeys `##[` anywhere in a line, so that is escaped too.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_plain = text.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'#');
    if is_plain || (!text.contains(is_unprintable) && !text.contains("##[")) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unprintable(character) { escaped.extend(character.escape_default()) } else { escaped.push(character) }
    }
    escaped.replace("##[", "##\\[").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_direction_marks_become_text() {
        assert_eq!(printable("a\x1b[2J\u{202e}\nb"), "a\\u{1b}[2J\\u{202e}\\nb");
    }
}
