//! One word of a command: its text without quotes, and what a shell would expand in it.

use std::ops::Range;

use tree_sitter::Node;

#[derive(Clone)]
pub struct Word {
    pub range: Range<usize>,
    /// Without quotes and escapes. An expansion stays as it is written.
    pub text: String,
    pub expansions: Vec<Expansion>,
}

/// Something in a word that the shell replaces.
#[derive(Clone, Debug, PartialEq)]
pub enum Expansion {
    Glob,
    Tilde,
    Braces,
    Variable {
        name: String,
        has_braces: bool,
        quoting: Quoting,
    },
    /// A command's output.
    Substitution(Quoting),
    /// `$((1 + 2))`, on numbers alone.
    Sum,
    /// Any other, of which some evaluate text.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quoting {
    Bare,
    /// It is all that is between the quotes.
    Alone,
    Embedded,
}

impl Word {
    pub(super) fn read(node: Node, source: &str) -> Self {
        let mut word = Self { range: node.byte_range(), text: String::new(), expansions: Vec::new() };
        let mut unquoted = String::new();
        match node.kind() {
            "concatenation" => children(node).for_each(|part| word.add(part, source, &mut unquoted)),
            _ => word.add(node, source, &mut unquoted),
        }
        let has_braces = unquoted
            .split_once('{')
            .is_some_and(|(_, rest)| rest.contains('}') && (rest.contains(',') || rest.contains("..")));
        let found = [
            (unquoted.contains(['*', '?']) || (unquoted.contains('[') && unquoted.contains(']')), Expansion::Glob),
            (text_of(node, source).starts_with('~'), Expansion::Tilde),
            (has_braces, Expansion::Braces),
        ];
        word.expansions.extend(found.into_iter().filter(|(is_there, _)| *is_there).map(|(_, expansion)| expansion));
        word
    }

    pub fn is_literal(&self) -> bool {
        self.expansions.is_empty()
    }

    pub fn is_flag(&self) -> bool {
        self.text.starts_with('-') && self.text != "-"
    }

    fn add(&mut self, node: Node, source: &str, unquoted: &mut String) {
        let written = text_of(node, source);
        match node.kind() {
            "raw_string" => self.text += written.get(1..written.len().saturating_sub(1)).unwrap_or_default(),
            "string" => self.add_string(node, source),
            "brace_expression" => self.expand(written, Expansion::Braces),
            _ if node.child_count() > 0 || node.kind() == "ansi_c_string" => {
                self.expand(written, expansion(node, source, Quoting::Bare))
            }
            _ => {
                let mut characters = written.chars();
                while let Some(character) = characters.next() {
                    match character {
                        '\\' => self.text.extend(characters.next()),
                        _ => [&mut self.text, unquoted].into_iter().for_each(|text| text.push(character)),
                    }
                }
            }
        }
    }

    fn add_string(&mut self, string: Node, source: &str) {
        let inside = string.start_byte() + 1..string.end_byte().saturating_sub(1);
        let mut copied = inside.start;
        for part in children(string).filter(|part| part.is_named() && part.kind() != "string_content") {
            // The grammar counts the blanks before an expansion as part of it.
            let written = text_of(part, source).trim_start();
            let range = part.end_byte() - written.len()..part.end_byte();
            self.add_quoted(source.get(copied..range.start).unwrap_or_default());
            self.expand(
                written,
                expansion(part, source, if range == inside { Quoting::Alone } else { Quoting::Embedded }),
            );
            copied = range.end;
        }
        self.add_quoted(source.get(copied..inside.end).unwrap_or_default());
    }

    fn add_quoted(&mut self, text: &str) {
        let mut characters = text.chars().peekable();
        while let Some(character) = characters.next() {
            match characters.next_if(|next| character == '\\' && "$`\"\\\n".contains(*next)) {
                Some('\n') => {}
                escaped => self.text.push(escaped.unwrap_or(character)),
            }
        }
    }

    fn expand(&mut self, written: &str, expansion: Expansion) {
        self.text += written;
        self.expansions.push(expansion);
    }
}

fn expansion(node: Node, source: &str, quoting: Quoting) -> Expansion {
    let written = text_of(node, source).trim_start();
    let variable = |name: Option<&str>, has_braces: bool| {
        let is_name = |name: &&str| {
            matches!(*name, "?" | "$" | "#" | "@" | "*" | "!")
                || name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        name.filter(is_name).map_or(Expansion::Other, |name| Expansion::Variable {
            name: name.to_owned(),
            has_braces,
            quoting,
        })
    };
    match node.kind() {
        "simple_expansion" => variable(written.strip_prefix('$'), false),
        // A fixed index into the list of exit statuses evaluates nothing.
        "expansion"
            if matches!(
                written.as_bytes().strip_prefix(b"${PIPESTATUS["),
                Some([b'0'..=b'9' | b'@' | b'*', b']', b'}'])
            ) =>
        {
            variable(Some("PIPESTATUS"), true)
        }
        "expansion" => variable(written.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')), true),
        "command_substitution" if !written.starts_with("$((") => Expansion::Substitution(quoting),
        "process_substitution" => Expansion::Substitution(Quoting::Bare),
        "arithmetic_expansion" if written.bytes().skip(1).all(|byte| b"0123456789+-*/%() ".contains(&byte)) => {
            Expansion::Sum
        }
        _ => Expansion::Other,
    }
}

pub(super) fn children(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    node.children(&mut node.walk()).collect::<Vec<_>>().into_iter()
}

pub(super) fn text_of<'a>(node: Node, source: &'a str) -> &'a str {
    source.get(node.byte_range()).unwrap_or_default()
}
