//! Splits `claude_args` as the action does, which is almost as a shell would. A library would lose the spans.

use crate::host::ACTION;
use crate::source::Located;

const OPENING: &str = "${{";
const CLOSING: &str = "}}";

pub(super) struct Argument {
    /// Without its dashes. `None` for words that follow no flag.
    pub flag: Option<Located>,
    pub values: Vec<Located>,
}

pub(super) struct Arguments {
    pub all: Vec<Argument>,
    /// From a `#` in mid-line to the end.
    pub comment: Option<Located>,
}

pub(super) fn has_expression(text: &str) -> bool {
    text.contains(OPENING)
}

/// `text` with `with` in place of each expression.
pub(super) fn replace_expressions(text: &str, with: impl Fn(&str) -> String) -> String {
    let (mut replaced, mut rest) = (String::new(), text);
    while let Some((before, opened)) = rest.split_once(OPENING) {
        let Some((inside, after)) = opened.split_once(CLOSING) else { break };
        replaced.extend([before, &with(inside)]);
        rest = after;
    }
    replaced + rest
}

/// The value with each expression that `known` has a text for filled in. A value that is one such expression is that text
/// itself, at its own place.
pub(super) fn substituted(value: &Located, known: impl Fn(&str) -> Option<Located>) -> Located {
    let (mut filled, mut copied) = (value.slice(0..0), 0);
    for (start, _) in value.text.match_indices(OPENING) {
        if start < copied {
            continue;
        }
        let Some((inside, _)) = value.text[start + OPENING.len()..].split_once(CLOSING) else {
            continue;
        };
        let Some(text) = known(inside.trim()) else { continue };
        let end = start + OPENING.len() + inside.len() + CLOSING.len();
        if value.text.trim().len() == end - start {
            return text;
        }
        filled.append(value, copied..start);
        filled.append(
            &Located::new(&text.text, &value.file.span(value.offset(start)..value.offset(start))),
            0..text.text.len(),
        );
        copied = end;
    }
    if copied == 0 {
        return value.clone();
    }
    filled.append(value, copied..value.text.len());
    filled
}

/// GitHub fills in an expression before the action sees it, so its own blanks and quotes split nothing.
pub(super) fn sealed(mut value: Located) -> Located {
    value.text = replace_expressions(&value.text, |inside| {
        let plain = inside
            .bytes()
            .map(|byte| if byte.is_ascii_alphanumeric() || byte == b'.' { char::from(byte) } else { '_' });
        format!("{OPENING}{}{CLOSING}", plain.collect::<String>())
    });
    value
}

impl Arguments {
    pub fn split(value: &Located) -> Self {
        let mut text = value.slice(0..0);
        for line in value.text.split_inclusive('\n').filter(|line| !line.trim_start().starts_with('#')) {
            text.append(&value.part(line), 0..line.len());
        }
        let (words, comment) = words(&text);
        let mut all = Vec::<Argument>::new();
        for word in words {
            let takes_more = |last: &&mut Argument| match (&last.flag, last.values.first()) {
                (Some(flag), Some(first)) => {
                    !first.text.is_empty() && ACTION.accumulating_flags.contains(&flag.text.as_str())
                }
                (flag, _) => flag.is_some(),
            };
            if let Some(flag) = word.text.strip_prefix("--") {
                let (name, value) = flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
                all.push(Argument {
                    flag: Some(word.part(name)),
                    values: Vec::from_iter(value.map(|value| word.part(value))),
                });
            } else if let Some(last) = all.last_mut().filter(takes_more) {
                last.values.push(word);
            } else {
                all.push(Argument { flag: None, values: vec![word] });
            }
        }
        Self { all, comment }
    }
}

/// A backslash at a line's end joins nothing here. It is an empty word.
fn words(text: &Located) -> (Vec<Located>, Option<Located>) {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<Located>, None);
    let mut characters = text.text.char_indices().peekable();
    while let Some((at, character)) = characters.next() {
        if quote.is_none() && character.is_whitespace() {
            words.extend(word.take());
            continue;
        }
        if quote.is_none() && character == '#' {
            words.extend(word);
            return (words, Some(text.slice(at..text.text.len())));
        }
        let word = word.get_or_insert_with(|| text.slice(0..0));
        let mut keep = |(at, character): (usize, char)| word.append(text, at..at + character.len_utf8());
        let is_name = |(_, next): &(usize, char)| next.is_ascii_alphanumeric() || *next == '_';
        match (quote, character) {
            (None, '\'' | '"') => quote = Some(character),
            (Some(open), _) if open == character => quote = None,
            (None, '\\') => characters.next_if(|(_, next)| !matches!(next, '\n' | '\r')).into_iter().for_each(keep),
            (Some('"'), '\\') => {
                keep(characters.next_if(|(_, next)| "\"\\$".contains(*next)).unwrap_or((at, character)))
            }
            // The action knows no variables, so each is empty.
            (None | Some('"'), '$') if characters.peek().is_some_and(is_name) => {
                while characters.next_if(is_name).is_some() {}
            }
            _ => keep((at, character)),
        }
    }
    words.extend(word);
    (words, None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_are_split_as_the_action_splits_them() {
        for (text, expected) in [
            ("--allowedTools Bash(gh pr view:*) --model a b", "allowedTools[Bash(gh|pr|view:*)] model[a] [b]"),
            ("--allowedTools 'a b' \"c \\\"d\\\"\"\n# --tools x\n--verbose", "allowedTools[a b|c \"d\"] verbose[]"),
            ("--model=a # --tools x\n--agent b", "model[a]"),
            ("--allowedTools \\\n Read", "allowedTools[] [Read]"),
            ("--agent \"$HOME/é${{ a || 'b' }}\"", "agent[/é${{_a_____b__}}]"),
        ] {
            let arguments = Arguments::split(&sealed(Located::labelled("", text))).all;
            let shown = arguments.iter().map(|Argument { flag, values }| {
                let values: Vec<_> = values.iter().map(|value| value.text.as_str()).collect();
                format!("{}[{}]", flag.as_ref().map_or("", |flag| &flag.text), values.join("|"))
            });
            assert_eq!(shown.collect::<Vec<_>>().join(" "), expected);
        }
    }
}
