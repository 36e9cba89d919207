//! Rewrites the broken parts of frontmatter, and leaves every other byte alone.

mod fields;

use std::ops::Range;

use fields::WrittenField;

use crate::finding::{Edit, Fix, Promise};
use crate::host::frontmatter::{DELIMITER, Frontmatter, Misplaced, Reading, closing_line, key_of};
use crate::host::{Document, Fields, ToolList};
use crate::source::File;
use crate::syntax::yaml::double_quoted;
use crate::text::is_unprintable;

pub(super) fn mend(document: &Document) -> Option<Fix> {
    let (file, table) = (&document.file, document.fields());
    let (range, mut edits) = locate(document)?;
    let fields = fields::split(file, table, range.clone())?;
    // Without a closing `---`, a rule in the prompt can pass for one, and the prompt for the end of the last field.
    let swallows_prompt = |last: &WrittenField| {
        last.spills
            && file.lines(last.range.clone()).any(|(_, line)| line.starts_with('#') || line.starts_with("You are "))
    };
    if fields.last().is_none_or(swallows_prompt) {
        return None;
    }
    let mut replace = |range: Range<usize>, text: String| {
        edits.extend((file.slice(range.clone()) != text).then(|| Edit::new(range, text)))
    };
    let mut gap_start = range.start;
    for field in &fields {
        replace(gap_start..field.range.start, without_delimiters(file.slice(gap_start..field.range.start)));
        // In a command, a path or a name, other dashes would mean something else.
        if !field.is_prose && file.slice(field.range.clone()).contains(DELIMITER) {
            return None;
        }
        let mut text = mend_field(field, table, &without_delimiters(file.slice(field.range.clone())), file.line_end())?;
        // Once the file loads, a restriction under the wrong key would leave the agent wide open.
        let meant = table.meant(field.key).filter(|meant| table.restricts(meant));
        if let Some(meant) = meant.filter(|meant| fields.iter().all(|other| other.key != *meant)) {
            text = format!("{meant}:{}", text.split_once(':')?.1);
            let renamed = File::new("field.md", format!("{DELIMITER}\n{text}\n{DELIMITER}\n"));
            if let Some(entry) = Frontmatter::read(&renamed, table).entry("tools")
                && !ToolList::read(&renamed, entry).keeps_its_intent()
            {
                return None;
            }
        }
        replace(field.range.clone(), text);
        gap_start = field.range.end;
    }
    replace(gap_start..range.end, without_delimiters(file.slice(gap_start..range.end)));
    Some(Fix::new(Promise::Mended, "rewrite the frontmatter as its author meant it", edits))
}

/// The text that was meant as frontmatter, and the edits that put delimiters around it.
fn locate(document: &Document) -> Option<(Range<usize>, Vec<Edit>)> {
    let (file, frontmatter) = (&document.file, &document.frontmatter);
    let after_line = |offset: usize| file.text[offset..].find('\n').map_or(file.text.len(), |at| offset + at + 1);
    let line_end = file.line_end();
    match (&frontmatter.reading, &frontmatter.cut) {
        (Reading::Absent(Some(Misplaced::Preceded { opening })), _) => {
            let start = after_line(opening.start);
            let end = closing_line(file, start)?;
            let (above, prompt) =
                (file.slice(0..opening.start).trim_start_matches(['\r', '\n', '\u{feff}']), after_line(end));
            let separator = if file.slice(end..prompt).ends_with('\n') { "" } else { line_end };
            let moved = (!above.trim().is_empty()).then(|| Edit::new(prompt..prompt, format!("{separator}{above}")));
            Some((start..end, [Edit::new(0..opening.end, DELIMITER)].into_iter().chain(moved).collect()))
        }
        (Reading::Absent(Some(Misplaced::Unclosed)), _) => {
            let start = after_line(0);
            let is_field =
                |line: &str| key_of(line).is_some() || line.starts_with([' ', '\t']) || line.starts_with("- ");
            let (end, _) = file.lines(start..file.text.len()).find(|(_, line)| !is_field(line))?;
            let leaves_field = file
                .lines(end..file.text.len())
                .any(|(_, line)| key_of(line).is_some_and(|key| document.fields().recognises(key)));
            (!leaves_field).then(|| (start..end, vec![Edit::new(end..end, format!("{DELIMITER}{line_end}"))]))
        }
        (Reading::Absent(_), _) => None,
        (Reading::Unparsable(error), _) if error.is_limit => None,
        (_, Some(cut)) if cut.looks_deliberate => None,
        (_, Some(cut)) => Some((frontmatter.range.start..cut.intended_end?, Vec::new())),
        (_, None) => Some((frontmatter.range.clone(), Vec::new())),
    }
}

/// Each run of three or more dashes as two.
fn without_delimiters(text: &str) -> String {
    let mut dashes = 0;
    let keeps = |character: &char| {
        dashes = if *character == '-' { dashes + 1 } else { 0 };
        dashes <= 2
    };
    text.chars().filter(keeps).collect()
}

/// The least change that makes one field valid by itself.
fn mend_field(field: &WrittenField, table: &Fields, text: &str, line_end: &str) -> Option<String> {
    if reads_as_written(table, text) {
        return Some(text.to_owned());
    }
    let mut lines = text.lines();
    let (key, value) = lines.next()?.split_once(':')?;
    let (value, rest) = (value.trim(), lines.collect::<Vec<_>>());
    let joined = |value: &str, rest: Vec<String>| {
        std::iter::once(format!("{key}: {value}").trim_end().to_owned()).chain(rest).collect::<Vec<_>>().join(line_end)
    };
    let spaced = |indent: &str| {
        let spaced = rest.iter().map(|line| (line, line.trim_start_matches('\t')));
        spaced.map(|(line, text)| format!("{indent}{}{text}", "  ".repeat(line.len() - text.len()))).collect::<Vec<_>>()
    };
    let is_text = field.is_prose || !table.recognises(field.key);
    let mut attempts = vec![joined(value, spaced(""))];
    if value.starts_with(['"', '\'', '[', '{']) {
        attempts.push(joined(value, spaced("  ")));
    }
    match (rest.is_empty(), is_text) {
        (true, true) => attempts.push(joined(&double_quoted(unquoted(value)), Vec::new())),
        (true, false) => {
            let (value, comment) = value.split_at(value.find(" #").unwrap_or(value.len()));
            attempts.push(joined(&format!("{value}]{comment}"), Vec::new()).to_owned());
            attempts.retain(|attempt| attempt.matches('[').count() >= attempt.matches(']').count());
            attempts.push(joined(&format!("{}{comment}", double_quoted(unquoted(value))), Vec::new()));
        }
        (false, true) if field.is_prose || !field.spills => {
            let text = block_text(value, &rest);
            let block = text
                .lines()
                .map(|line| if line.trim().is_empty() { String::new() } else { format!("  {line}") })
                .collect();
            let needs_escapes =
                text.contains(|character| is_unprintable(character) && !matches!(character, '\n' | '\t'));
            attempts.push(if needs_escapes { joined(&double_quoted(&text), Vec::new()) } else { joined("|-", block) });
        }
        (false, _) => {}
    }
    attempts.into_iter().find(|attempt| reads_as_written(table, attempt))
}

/// The text of a value of several lines, without a block scalar's header and indentation.
fn block_text(first: &str, rest: &[&str]) -> String {
    let is_header = first.starts_with(['|', '>']) && first.len() <= 3;
    let indent = rest
        .iter()
        .find(|line| !line.trim().is_empty())
        .map_or("", |line| &line[..line.len() - line.trim_start().len()]);
    let rest = rest.iter().map(|line| line.strip_prefix(indent).unwrap_or(line));
    let lines: Vec<_> = std::iter::once(first).chain(rest).skip(usize::from(is_header)).collect();
    unquoted(lines.join("\n").trim()).trim_start().to_owned()
}

fn unquoted(value: &str) -> &str {
    ['"', '\''].iter().find_map(|&quote| value.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(value)
}

fn reads_as_written(table: &Fields, field: &str) -> bool {
    let frontmatter = Frontmatter::read(&File::new("field.md", format!("{DELIMITER}\n{field}\n{DELIMITER}\n")), table);
    let is_valid = matches!(frontmatter.reading, Reading::Parsed) && frontmatter.misreads.is_empty();
    is_valid && frontmatter.root.entries().len() == 1
}
