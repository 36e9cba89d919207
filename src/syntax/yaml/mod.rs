//! YAML 1.2 with the core schema, as the parser inside Claude Code reads it.

mod builder;
mod scalar;

use std::ops::Range;

use super::{Node, Rewrite, SyntaxError, Value};
pub use scalar::double_quoted;

/// Control characters, and a comma that starts a value, are legal for Claude Code but not for granit. They travel
/// through it in this private plane.
const STAND_IN_BASE: u32 = 0x10_0000;

#[derive(Clone, Debug)]
pub struct YamlDocument {
    pub root: Node,
    /// Each `&anchor`, `*alias` and `!tag`.
    pub properties: Vec<Range<usize>>,
}

pub fn parse(text: &str) -> Result<YamlDocument, SyntaxError> {
    let commas = leading_commas(text);
    if commas.is_empty() && !needs_stand_ins(text) {
        return builder::build(text);
    }
    let mut rewrite = Rewrite::of(text);
    for (at, character) in
        text.char_indices().filter(|(at, character)| needs_stand_in(*character) || commas.binary_search(at).is_ok())
    {
        let stand_in = char::from_u32(STAND_IN_BASE + u32::from(character)).unwrap_or(character);
        rewrite.replace(at..at + character.len_utf8(), stand_in.encode_utf8(&mut [0; 4]));
    }
    let rewrite = rewrite.finish();
    let mut document = moved(builder::build(rewrite.text()), |offset| rewrite.original_offset(offset))?;
    restore_controls(&mut document.root);
    Ok(document)
}

/// A parse result with every offset passed through `to`.
pub fn moved(
    parsed: Result<YamlDocument, SyntaxError>,
    to: impl Fn(usize) -> usize,
) -> Result<YamlDocument, SyntaxError> {
    let mut document = parsed.map_err(|error| SyntaxError { offset: to(error.offset), ..error })?;
    document.root.move_offsets(&to);
    document.properties.iter_mut().for_each(|range| *range = to(range.start)..to(range.end));
    Ok(document)
}

/// The commas that start the value of a key at column 0.
fn leading_commas(text: &str) -> Vec<usize> {
    let is_first_key = |colon: &usize| {
        let key = text.as_bytes()[..*colon].iter().rev().take_while(|byte| byte.is_ascii_alphanumeric()).count();
        key > 0 && matches!(text.as_bytes()[..colon - key].last(), None | Some(b'\n'))
    };
    memchr::memmem::find_iter(text.as_bytes(), ": ,").filter(is_first_key).map(|colon| colon + ": ".len()).collect()
}

fn needs_stand_ins(text: &str) -> bool {
    // The first byte of every such character, tested without branches so that the loop is vectorised.
    let is_lead = |byte: u8| (byte < 0x20) & (byte != b'\n') | (byte == 0x7f) | (byte == 0xc2) | (byte == 0xef);
    text.bytes().fold(false, |found, byte| found | is_lead(byte)) && text.contains(needs_stand_in)
}

fn needs_stand_in(character: char) -> bool {
    (character.is_control() && !matches!(character, '\0' | '\t' | '\n' | '\r'))
        || matches!(character, '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn restore_controls(node: &mut Node) {
    let restore = |text: &mut String| {
        let original = |stand_in: char| char::from_u32(u32::from(stand_in).checked_sub(STAND_IN_BASE)?);
        *text = text
            .chars()
            .map(|character| original(character).filter(|&old| needs_stand_in(old) || old == ',').unwrap_or(character))
            .collect();
    };
    match &mut node.value {
        Value::Text(text) => restore(text),
        Value::List(items) => items.iter_mut().for_each(restore_controls),
        Value::Map(entries) => {
            for entry in entries {
                restore(&mut entry.key);
                restore_controls(&mut entry.node);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn values_are_those_that_claude_code_reads() {
        for (text, expected) in [
            ("a: yes\nb: 2024-01-01\nc: 1_000", json!({"a": "yes", "b": "2024-01-01", "c": "1_000"})),
            ("a: 0x1F\nb: .5\nc: Null\nd: TRUE\ne:", json!({"a": 31.0, "b": 0.5, "c": null, "d": true, "e": null})),
            ("a: !note 12\nb: '1'", json!({"a": "12", "b": "1"})),
            (
                "a: &x {b: one, c: two}\nc: character\n<<: *x",
                json!({"b": "one", "c": "character", "a": {"b": "one", "c": "two"}}),
            ),
            ("a: [\n  b\n]", json!({"a": ["b"]})),
            ("a: \x1b[0m \u{feff}", json!({"a": "\x1b[0m \u{feff}"})),
            ("{\"a\": \"b\",\n\"c\": []}", json!({"a": "b", "c": []})),
            ("a: b\n...\n", json!({"a": "b"})),
            ("a: , b", json!({"a": ", b"})),
        ] {
            assert_eq!(parse(text).unwrap().root.to_json(), expected, "{text}");
        }
    }

    #[test]
    fn rejects_what_claude_code_rejects() {
        for text in
            ["a: [\nb]", "a: \"b\nc\"", "a: \"b\n\"", "a:\n  b: [c,\n  d]", "a: b\n...\nc: d", "a: b\0c", "a: *b"]
        {
            assert!(!parse(text).expect_err(text).is_limit);
        }
    }

    #[test]
    fn spans_survive_control_characters() {
        let text = "a: \x07\x07\nb: é";
        assert_eq!(&text[parse(text).unwrap().root.get("b").unwrap().range.clone()], "é");
    }

    #[test]
    fn bombs_meet_a_limit() {
        let level = |n: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9));
        let aliases = format!("a0: &a0 [x]\n{}", (1..12).map(level).collect::<String>());
        let chain =
            format!("a0: &a0 x\n{}", (1..200).map(|n| format!("a{n}: &a{n} [*a{}]\n", n - 1)).collect::<String>());
        for text in [aliases, chain, format!("a: {}", "[".repeat(100_000)), "- ".repeat(100_000)] {
            assert!(parse(&text).unwrap_err().is_limit);
        }
    }
}
