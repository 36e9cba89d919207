//! Where the grammar, which is made for editors and forgives much, may read a line otherwise than Bash does.
//! A guard must refuse such a line: what the grammar takes for an argument, Bash may run.

use tree_sitter::Node;

use super::word::{children, text_of};

/// The tree's depth, and whether any part of it is in doubt. It does not recurse, since the depth is not yet known.
pub(super) fn depth_and_doubt(root: Node, source: &str) -> (usize, bool) {
    let is_odd =
        |character: char| (character.is_control() || character.is_whitespace()) && !" \t\n".contains(character);
    let outside = [source.get(..root.start_byte()), source.get(root.end_byte()..)];
    let mut is_doubtful = outside.iter().any(|text| text.is_none_or(|text| !text.trim().is_empty()));
    let (mut deepest, mut pending, mut quoted) = (0, vec![(root, 1)], Vec::new());
    while let Some((node, depth)) = pending.pop() {
        deepest = deepest.max(depth);
        is_doubtful |= is_misread(node, source) || has_odd_gap(node, source);
        quoted.extend(is_only_text(node).then(|| node.byte_range()));
        pending.extend(children(node).map(|child| (child, depth + 1)));
    }
    quoted.sort_by_key(|range| range.start);
    let mut start = 0;
    for range in quoted.into_iter().chain(std::iter::once(source.len()..source.len())) {
        // `{name}>file` sets a variable.
        let code = source.get(start..range.start.max(start)).unwrap_or("\0");
        is_doubtful |= code.contains(is_odd) || code.contains("}>") || code.contains("}<");
        start = start.max(range.end);
    }
    (deepest, is_doubtful || source.contains('\0'))
}

/// Quoted text, in which nothing is expanded.
fn is_only_text(node: Node) -> bool {
    match node.kind() {
        "raw_string" | "string_content" => true,
        "string" | "heredoc_body" => children(node).all(|part| matches!(part.kind(), "\"" | "string_content")),
        _ => false,
    }
}

fn is_misread(node: Node, source: &str) -> bool {
    let text = text_of(node, source);
    let (before, after) =
        (source.get(..node.start_byte()).unwrap_or_default(), source.get(node.end_byte()..).unwrap_or_default());
    match node.kind() {
        "word" | "number" => {
            node.child_count() > 0
                || text.contains('\n')
                || text.starts_with('#') && before.ends_with([' ', '\t'])
                || unescaped(text).any(|(character, _)| " \t`$;&|<>()'\"".contains(character))
        }
        "string_content" => unescaped(text).any(|(character, next)| {
            character == '`' || (character == '$' && next.is_some_and(|next| "({[\\".contains(next)))
        }),
        "$" if node.parent().is_some_and(|parent| parent.kind() != "simple_expansion") => {
            after.starts_with(|next: char| !" \t\n\"".contains(next))
        }
        "comment" => {
            !before.is_empty() && !before.ends_with([' ', '\t', '\n'])
                || before.ends_with("\\ ")
                || before.ends_with("\\\n")
        }
        // Bash ends one at the next backtick, whatever quotes or comments lie between.
        "command_substitution" if text.ends_with('`') => {
            text.matches('`').count() != 2 || text.contains(['\\', '#', '\n'])
        }
        "subscript" if text.starts_with("PIPESTATUS[") && text.len() == "PIPESTATUS[0]".len() => false,
        "heredoc_redirect" => !is_plain_heredoc(node, source),
        "``" | "$`" | "regex" | "extglob_pattern" | "translated_string" | "array" | "subscript" | ";;" | ";&"
        | ";;&" => true,
        _ => false,
    }
}

/// The characters that no backslash protects, each with the one after it.
fn unescaped(text: &str) -> impl Iterator<Item = (char, Option<char>)> {
    let mut characters = text.chars().peekable();
    std::iter::from_fn(move || {
        while characters.next_if_eq(&'\\').is_some() {
            characters.next();
        }
        Some((characters.next()?, characters.peek().copied()))
    })
}

/// The grammar skips line breaks and escaped blanks between tokens, to which Bash gives a meaning.
fn has_odd_gap(node: Node, source: &str) -> bool {
    let parts: Vec<_> = children(node).collect();
    parts.array_windows().any(|[left, right]| {
        let gap = source.get(left.end_byte()..right.start_byte()).unwrap_or("?");
        let joined = gap.replace(" \\\n", " ");
        match node.kind() {
            "string" | "heredoc_body" => gap.contains(['$', '`', '\\', '"']),
            "concatenation" | "variable_assignment" | "simple_expansion" => !gap.is_empty(),
            "command"
            | "declaration_command"
            | "unset_command"
            | "variable_assignments"
            | "file_redirect"
            | "herestring_redirect"
            | "test_command"
            | "unary_expression"
            | "binary_expression"
            | "redirected_statement" => {
                let is_split_word =
                    gap.is_empty() && left.is_named() && right.is_named() && !right.kind().ends_with("redirect");
                let is_in_sum = node.kind().ends_with("expression") && gap.is_empty();
                // The grammar loses the lone dash of `-F - <<EOF`, which only names a standard stream.
                let is_lost_dash = right.kind().ends_with("_redirect") && gap == " - ";
                (is_split_word && !is_in_sum) || !is_lost_dash && !joined.trim_matches([' ', '\t']).is_empty()
            }
            _ => !joined.trim().is_empty(),
        }
    })
}

/// A here-document that ends where Bash ends it, and in which nothing is expanded.
fn is_plain_heredoc(node: Node, source: &str) -> bool {
    let part = |kind: &str| children(node).find(|part| part.kind() == kind);
    let (Some(start), Some(end)) = (part("heredoc_start"), part("heredoc_end")) else { return false };
    let written = text_of(start, source);
    let delimiter =
        ['\'', '"'].iter().find_map(|&quote| written.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(written);
    let Some((opening, rest)) = source.get(start.end_byte()..).and_then(|rest| rest.split_once('\n')) else {
        return false;
    };
    let body_start = source.len() - rest.len();
    let length: usize =
        rest.split_inclusive('\n').take_while(|line| !line.trim_start().starts_with(delimiter)).map(str::len).sum();
    let (body, closing) = rest.split_at(length);
    let mut others = children(node).filter(|part| !part.kind().starts_with("heredoc_"));
    !delimiter.is_empty()
        && delimiter.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && !opening.contains(['\\', '#', '<'])
        && others.all(|part| part.end_byte() < body_start)
        && end.start_byte() == body_start + length
        && closing.lines().next() == Some(delimiter)
        && (delimiter != written || !body.contains(['$', '`', '\\']))
}
