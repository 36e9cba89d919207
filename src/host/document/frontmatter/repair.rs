//! Claude Code's second try at frontmatter that is not valid YAML.

use std::ops::Range;

use crate::source::File;
use crate::syntax::yaml::{self, YamlDocument};
use crate::syntax::{Node, Rewrite, SyntaxError};

const SPECIAL: [char; 13] = ['{', '}', '[', ']', '*', '&', '#', '!', '|', '>', '%', '@', '`'];

pub struct Repair {
    /// Why the text did not parse as written.
    pub error: SyntaxError,
    /// The values that were put in quotes.
    pub quoted: Vec<Range<usize>>,
    /// The leading tabs that became spaces.
    pub tabs: Vec<Range<usize>>,
    /// A value at which the repair would give up if the file had CRLF line ends.
    pub fragile: Option<Range<usize>>,
}

struct RepairCandidate {
    range: Range<usize>,
    has_crlf: bool,
}

pub(super) fn attempt(
    file: &File,
    range: Range<usize>,
    error: SyntaxError,
) -> Result<(YamlDocument, Repair), SyntaxError> {
    let (mut candidates, mut tabs) = (Vec::new(), Vec::new());
    for (start, line) in file.lines(range.clone()) {
        let indent = line.len() - line.trim_start_matches('\t').len();
        let end = start + line.len();
        if indent > 0 {
            tabs.push(start..start + indent);
        } else if let Some(value) = value_to_quote(line) {
            candidates
                .push(RepairCandidate { range: end - value.len()..end, has_crlf: file.text[end..].starts_with('\r') });
        }
    }
    let blocker = candidates
        .iter()
        .map(|candidate| candidate.range.clone())
        .find(|candidate| stops_crlf_repair(file.slice(candidate.clone())));
    let values = |with_crlf: bool| -> Vec<_> {
        candidates
            .iter()
            .filter(|candidate| with_crlf || !candidate.has_crlf)
            .map(|candidate| candidate.range.clone())
            .collect()
    };

    // The first pass does not see lines that end in CRLF. The second does, but gives up where it might change a meaning.
    let mut quoted = values(false);
    let mut parsed = reparse(file, &range, &quoted, &tabs).unwrap_or_else(|| Err(error.clone()));
    if parsed.is_err()
        && quoted.len() < candidates.len()
        && let Some(second) = reparse(file, &range, &values(true), &tabs)
    {
        parsed = match (second, &blocker) {
            (Ok(_), Some(blocker)) => {
                let message =
                    format!("{}, and with CRLF line ends this value stops Claude Code's repair", error.message);
                Err(SyntaxError::new(message, blocker.start))
            }
            (second, _) => second,
        };
        quoted = values(true);
    }
    match parsed {
        Ok(document) => {
            let survives_crlf = || reparse(file, &range, &[], &tabs).is_some_and(|parsed| parsed.is_ok());
            Ok((document, Repair { fragile: blocker.filter(|_| !survives_crlf()), error, quoted, tabs }))
        }
        Err(after) => Err(most_telling(file, error, after, &quoted)),
    }
}

/// The error that outlasts the repair is the one to mend, unless the repair itself caused it.
fn most_telling(file: &File, before: SyntaxError, after: SyntaxError, quoted: &[Range<usize>]) -> SyntaxError {
    let last_quoted = quoted.iter().rfind(|value| value.start <= after.offset).map(|value| file.slice(value.clone()));
    let broke_block = last_quoted.is_some_and(|value| value.starts_with(['|', '>', '[']));
    if broke_block && !after.message.contains("CRLF") { before } else { after }
}

/// `None` if there is nothing to change.
fn reparse(
    file: &File,
    range: &Range<usize>,
    quoted: &[Range<usize>],
    tabs: &[Range<usize>],
) -> Option<Result<YamlDocument, SyntaxError>> {
    let mut changes: Vec<(Range<usize>, &str)> = tabs.iter().cloned().flatten().map(|at| (at..at + 1, "  ")).collect();
    for value in quoted {
        changes.extend([(value.start..value.start, "\""), (value.end..value.end, "\"")]);
        let to_escape = memchr::memchr2_iter(b'"', b'\\', file.slice(value.clone()).as_bytes());
        changes.extend(to_escape.map(|at| (value.start + at..value.start + at, "\\")));
    }
    changes.sort_by_key(|(change, _)| change.start);
    let mut rewrite = Rewrite::of(file.slice(range.clone()));
    for (change, text) in changes {
        rewrite.replace(change.start - range.start..change.end - range.start, text);
    }
    let rewrite = rewrite.finish();
    let parse = || yaml::moved(yaml::parse(rewrite.text()), |offset| range.start + rewrite.original_offset(offset));
    (!rewrite.is_unchanged()).then(parse)
}

fn value_to_quote(line: &str) -> Option<&str> {
    let (key, rest) = line.split_once(':')?;
    let value = rest.trim_start();
    let is_field = !key.is_empty()
        && key.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_' || byte == b'-')
        && value.len() < rest.len();
    let is_wrapped = ['"', '\''].iter().any(|&quote| value.starts_with(quote) && value.ends_with(quote));
    let needs_quotes = is_field && !is_wrapped && (value.contains(": ") || value.contains(SPECIAL));
    let has_line_break = || value.contains('\r') || value.contains("\u{2028}") || value.contains("\u{2029}");
    let is_complete = || value.starts_with(['[', '"', '\'']) && alone(value).is_some_and(|node| !node.is_map());
    (needs_quotes && !has_line_break() && !is_complete()).then_some(value)
}

fn stops_crlf_repair(value: &str) -> bool {
    let may_be_yaml = match value.as_bytes() {
        [b'"' | b'\'' | b'&' | b'!' | b'>' | b'|' | b'#', ..] => true,
        [b'[', ..] => !value.trim_end().ends_with(']'),
        [b'{', ..] => !value.contains('}') || alone(value).is_some(),
        [b'*', next, ..] => next.is_ascii_alphanumeric(),
        _ => false,
    };
    may_be_yaml || value.contains(" #") || value.contains("\t#")
}

/// What `value` is when it is the only one, if it is valid then.
pub(super) fn alone(value: &str) -> Option<Node> {
    yaml::parse(&format!("key: {value}")).ok()?.root.get("key").cloned()
}
