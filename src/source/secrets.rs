//! Decides which text may not be shown. It works on raw lines, because broken files hold secrets too.

use std::ops::Range;

use super::{File, paths};
use crate::text::names_secret;
use crate::text::secret_ranges;

/// In YAML, what follows these keys may be a credential, whatever it is called.
const SECRET_KEYS: [&str; 4] = ["env", "headers", "args", "url"];
/// What follows one of these is a command or a permission rule, which is judged by its looks.
const COMMAND_MARKS: [&str; 8] = ["command:", "command\":", "!`", "bash(", "shell(", "monitor(", "webfetch(", "bash ("];

/// The parts of a line to hide. In JSON that is every value, except a part of one string that a finding is about.
pub fn hidden_in_line(file: &File, line: Range<usize>, labelled: &[Range<usize>]) -> Vec<Range<usize>> {
    if file.path.parent().is_some_and(|folder| folder.ends_with(".github/workflows")) {
        return in_workflow(file, line, labelled);
    }
    if !is_json(file) {
        let overlaps = |secret: &Range<usize>| secret.start < line.end && line.start < secret.end;
        return if is_markup(file) {
            in_yaml(file, line.clone()).into_iter().filter(overlaps).collect()
        } else {
            by_looks(file, line)
        };
    }
    let mut hidden = Vec::new();
    for value in json_values(file.slice(line.clone())) {
        let value = line.start + value.start..line.start + value.end;
        let within =
            |label: &&Range<usize>| !label.is_empty() && value.start <= label.start + 1 && label.end <= value.end + 1;
        match labelled.iter().find(within) {
            Some(label) => {
                let shown = label.start.max(value.start)..label.end.min(value.end);
                // The id of a model has a date in it, and is no secret.
                let is_name = file.slice(shown.clone()).contains("claude-")
                    && !file.slice(shown.clone()).contains(['(', ' ', '=']);
                hidden.push(value.start..label.start);
                hidden.extend(if is_name { Vec::new() } else { by_looks(file, shown) });
                hidden.push(label.end..value.end);
            }
            None => hidden.push(value),
        }
    }
    hidden.retain(|range| !range.is_empty());
    hidden
}

/// Any value of a workflow may be a secret. So only the line's key is shown, and the plain words that a finding is about.
fn in_workflow(file: &File, line: Range<usize>, labelled: &[Range<usize>]) -> Vec<Range<usize>> {
    let text = file.slice(line.clone());
    let rest = text.trim_start_matches([' ', '-']);
    let after_key = rest
        .trim_start_matches(|letter: char| letter.is_ascii_alphanumeric() || "_-".contains(letter))
        .strip_prefix(": ");
    let mut next = line.end - after_key.unwrap_or(text.trim_start()).len();
    let mut labels: Vec<_> = labelled
        .iter()
        .map(|label| label.start.max(next)..label.end.min(line.end))
        .filter(|label| !label.is_empty())
        .collect();
    labels.sort_by_key(|label| label.start);
    let mut hidden = Vec::new();
    for label in labels {
        hidden.push(next..label.start);
        hidden.extend(by_looks(file, label.start.max(next)..label.end));
        next = next.max(label.end);
    }
    hidden.push(next..line.end);
    hidden.retain(|range| !range.is_empty());
    hidden
}

/// The parts of a file that may be credentials.
pub struct Secrets(Vec<Range<usize>>);

impl Secrets {
    /// Those on the lines that `range` touches.
    pub fn within(file: &File, range: Range<usize>) -> Self {
        Self(in_yaml(file, range.start..file.line_around(range.end).end))
    }

    pub fn touch(&self, range: &Range<usize>) -> bool {
        let next = self.0.get(self.0.partition_point(|secret| secret.end <= range.start));
        next.is_some_and(|secret| secret.start < range.end)
    }
}

fn is_markup(file: &File) -> bool {
    matches!(paths::extension(&file.path).to_ascii_lowercase().as_str(), "md" | "markdown" | "yaml" | "yml" | "toml")
}

/// What is neither is a script.
fn is_json(file: &File) -> bool {
    !is_markup(file)
        && (paths::extension(&file.path) == "json"
            || file.real_path().is_none()
            || file.text.trim_start().starts_with(['{', '[']))
}

fn by_looks(file: &File, range: Range<usize>) -> Vec<Range<usize>> {
    secret_ranges(file.slice(range.clone()))
        .into_iter()
        .map(|found| range.start + found.start..range.start + found.end)
        .collect()
}

/// The lines before `wanted` are read too, since a key or a command may go on from there.
fn in_yaml(file: &File, wanted: Range<usize>) -> Vec<Range<usize>> {
    let mut secrets = Vec::new();
    let (mut secret_indent, mut command_indent, mut in_block, is_json) = (None, None::<usize>, false, is_json(file));
    for (start, line) in file.lines(0..wanted.end).filter(|(_, line)| !line.trim().is_empty()) {
        let indent = line.len() - line.trim_start().len();
        let is_item = line.trim_start().starts_with("- ");
        if secret_indent.is_some_and(|parent| indent > parent || (indent == parent && is_item)) {
            secrets.push(start + indent..start + line.len());
            continue;
        }
        let key = line.match_indices(':').find_map(|(colon, _)| {
            let before = line[..colon].trim_end_matches(['"', '\'', ' ']);
            let lead = before.trim_end_matches(|letter: char| letter.is_ascii_alphanumeric() || "_-.".contains(letter));
            let name = Some(&before[lead.len()..]).filter(|name| SECRET_KEYS.contains(name) || names_secret(name))?;
            let lead = before[..before.len() - name.len()].trim_end_matches(['"', '\'']);
            let opens_key = lead.trim_end().is_empty() || lead.trim_end().ends_with(['{', ',', '-', '[']);
            opens_key.then_some((lead.len(), colon + 1))
        });
        secret_indent = key.map(|(key_start, _)| if line[..key_start].contains(':') { indent } else { key_start });
        // A command runs on in the lines that are indented under it, and a block of commands until its fence.
        in_block = if line.contains("```") { line.contains("```!") } else { in_block };
        command_indent = command_indent.filter(|parent| indent > *parent);
        let lower = line.to_ascii_lowercase();
        // `contains` is far quicker than `find`, and nearly every line has no mark.
        let find = |mark: &str| if lower.contains(mark) { lower.find(mark) } else { None };
        if start + line.len() >= wanted.start && !line.contains("$schema") {
            let marked = || COMMAND_MARKS.into_iter().filter_map(find).min();
            let from = if in_block || command_indent.is_some() || is_json { Some(0) } else { marked() };
            let until = key.map_or(line.len(), |(_, value_start)| value_start);
            if let Some(from) = from.filter(|from| *from < until) {
                secrets.extend(by_looks(file, start + from..start + until));
            }
        }
        secrets.extend(key.map(|(_, value_start)| start + value_start..start + line.len()));
        command_indent = command_indent.or_else(|| find("command:"));
    }
    secrets
}

/// Every string's inside and every bare word of a line, except keys, `true`, `false` and `null`.
fn json_values(line: &str) -> Vec<Range<usize>> {
    let is_punctuation = |byte: u8| b"{}[]:,".contains(&byte) || byte.is_ascii_whitespace();
    let bytes = line.as_bytes();
    let (mut values, mut at) = (Vec::new(), 0);
    while let Some(&byte) = bytes.get(at) {
        let start = at;
        at += 1;
        if byte == b'"' {
            while let Some(&inner) = bytes.get(at).filter(|&&inner| inner != b'"') {
                at += if inner == b'\\' { 2 } else { 1 };
            }
            let end = at.min(bytes.len());
            at = (end + 1).min(bytes.len());
            let opens_entry = matches!(bytes[..start].trim_ascii_end().last(), None | Some(b'{' | b','));
            if !(opens_entry && bytes[at..].trim_ascii_start().starts_with(b":")) {
                values.push(start + 1..end);
            }
        } else if !is_punctuation(byte) {
            at += bytes[at..].iter().take_while(|&&next| !is_punctuation(next) && next != b'"').count();
            if !matches!(&bytes[start..at], b"true" | b"false" | b"null") {
                values.push(start..at);
            }
        }
    }
    values
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hidden(path: &str, text: &str, line: usize, label: &str) -> Vec<String> {
        let file = File::new(path, text);
        let label = file.span(0..text.len()).narrow(label).range;
        let ranges = hidden_in_line(&file, file.line_range(line), &[label]);
        ranges.into_iter().map(|range| file.slice(range).to_owned()).collect()
    }

    #[test]
    fn json_shows_keys_and_the_labelled_value_only() {
        let text = r#"{"env": {"K": "s\"1", "N": 22}, "mode": "tmx", "c": "run x.sh t0k"} // s3"#;
        assert_eq!(hidden("s.json", text, 1, "\"tmx\""), ["s\\\"1", "22", "run x.sh t0k", "//", "s3"]);
        assert_eq!(hidden("s.json", text, 1, "x.sh")[3..5], ["run ", " t0k"]);
    }

    #[test]
    fn yaml_hides_what_is_under_a_secret_key() {
        let text = "mcpServers:\n  - a:\n      headers:\n        Key: s1\n      type: http\n  - b: {env: {K: s2}}\n";
        assert_eq!(hidden("a.md", text, 4, "Key"), ["Key: s1"]);
        assert_eq!(hidden("a.md", text, 5, "type"), [""; 0]);
        assert_eq!(hidden("a.md", text, 6, "b"), [" {K: s2}}"]);
    }
}
