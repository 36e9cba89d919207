//! Where the author's frontmatter lies, when that is not where Claude Code looks.

use std::ops::Range;

use super::DELIMITER;
use crate::host::Fields;
use crate::source::{File, paths};
use crate::syntax::Node;

/// How far down a file its frontmatter is looked for.
const SEARCHED_LINES: usize = 40;

/// A `---` that ends the frontmatter before the author did.
pub struct Cut {
    pub at: Range<usize>,
    /// The fields after it, and their lines.
    pub lost: Vec<(String, Range<usize>)>,
    /// It is on a line of its own, so what follows may really be prompt.
    pub looks_deliberate: bool,
    /// Where the author's closing `---` starts.
    pub intended_end: Option<usize>,
    /// One of the lost fields would have held the actor back.
    pub loses_restriction: bool,
}

/// Why a file that is meant as an agent has no frontmatter.
pub enum Misplaced {
    /// Text comes before the opening `---`, whose line this is.
    Preceded {
        opening: Range<usize>,
    },
    Unclosed,
    /// The fields start here, but not after a proper `---`.
    Undelimited {
        first_line: Range<usize>,
    },
    CarriageReturns,
    /// It speaks to an agent here, but has no fields at all.
    PromptOnly {
        line: Range<usize>,
    },
}

impl Cut {
    pub(super) fn find(file: &File, table: &Fields, frontmatter: &Range<usize>, fields: &Node) -> Option<Self> {
        let at = frontmatter.end..frontmatter.end + DELIMITER.len();
        let before = file.slice(frontmatter.clone()).rsplit('\n').next().unwrap_or_default();
        let mut lines = file.lines(at.start..file.text.len());
        let ends_line = is_delimiter(lines.next()?.1);
        let looks_deliberate = before.is_empty() && ends_line;
        let (next_start, next_line) = lines.find(|(_, line)| !line.trim().is_empty()).unwrap_or((file.text.len(), ""));
        if looks_deliberate && (fields.entry("tools").is_some() || next_line.starts_with('#') || !mentions_tools(file))
        {
            return None;
        }

        let intended_end = closing_line(file, next_start);
        let following = file.lines(next_start..intended_end.unwrap_or(file.text.len()));
        let ends_fields = |line: &str| line.starts_with("```") || (intended_end.is_none() && line.trim().is_empty());
        let lost = following.take_while(|(_, line)| !ends_fields(line)).filter_map(|(start, line)| {
            let key = key_of(line)?;
            let field = table.get(key)?;
            let is_lost = fields.entry(key).is_none() && (field.restricts || !looks_deliberate);
            is_lost.then(|| (key.to_owned(), start..start + line.len()))
        });
        let lost: Vec<_> = lost.collect();
        let continues_fields = next_line.starts_with([' ', '\t', '<']) || key_of(next_line).is_some();
        let has_more = intended_end.is_some_and(|end| end == next_start || continues_fields);
        let cuts_text = !ends_line || (!looks_deliberate && has_more);
        let loses_restriction = lost.iter().any(|(key, _)| table.restricts(key) || key == "hooks");
        (cuts_text || !lost.is_empty()).then_some(Self { at, lost, looks_deliberate, intended_end, loses_restriction })
    }
}

fn mentions_tools(file: &File) -> bool {
    memchr::memmem::find(file.text.as_bytes(), b"\ntools:").is_some()
}

impl Misplaced {
    pub(super) fn find(file: &File, fields: &Fields) -> Option<Self> {
        if file.text.starts_with("---\r") && !file.text.starts_with("---\r\n") {
            return Some(Self::CarriageReturns);
        }
        let lines = file.lines(0..file.text.len()).filter(|(_, line)| !line.trim().is_empty());
        let lines: Vec<_> = lines.take(SEARCHED_LINES).collect();
        let range = |(start, line): (usize, &str)| start..start + line.len();
        let is_field = |line: &str| key_of(line.trim_start()).is_some_and(|key| fields.contains(key));
        let Some(first_field) = lines.iter().position(|(_, line)| is_field(line)) else {
            let opening =
                lines.iter().find(|(_, line)| !line.starts_with('#')).filter(|(_, line)| line.starts_with("You are "));
            let title = if is_headed_agent(file, lines.iter().map(|(_, line)| *line)) { lines.first() } else { None };
            return opening.or(title).map(|line| Self::PromptOnly { line: range(*line) });
        };
        let (above, below) = lines.split_at(first_field);
        let names_an_agent = below.iter().filter(|(_, line)| is_field(line)).count() >= 2;
        // A fence further down starts an example. One on the first line wraps an agent that was pasted from a chat.
        let is_example = above.iter().skip(1).any(|(_, line)| line.starts_with("```") || line.starts_with("~~~"));
        if !names_an_agent || is_example {
            return None;
        }
        match above.iter().rfind(|(_, line)| line.trim_matches([' ', '\t', '\u{feff}', '\u{200b}']) == DELIMITER) {
            Some((0, line)) if line.starts_with(DELIMITER) => Some(Self::Unclosed),
            Some(opening) => Some(Self::Preceded { opening: range(*opening) }),
            None if above.len() <= 1 => Some(Self::Undelimited { first_line: range(*lines.first()?) }),
            None => None,
        }
    }
}

/// Whether the headings are those of one agent's description, as against a page about agents.
fn is_headed_agent<'a>(file: &File, lines: impl Iterator<Item = &'a str>) -> bool {
    const SECTIONS: [&str; 10] = [
        "role",
        "tools",
        "responsibilities",
        "purpose",
        "instructions",
        "expertise",
        "capabilities",
        "description",
        "identity",
        "model",
    ];
    let headings: Vec<_> = lines
        .filter(|line| line.starts_with('#'))
        .map(|line| line.trim_matches(['#', ' ', ':']).to_lowercase())
        .collect();
    let is_section =
        |heading: &&String| heading.split(' ').count() <= 3 && heading.split(' ').any(|word| SECTIONS.contains(&word));
    let sections = headings.iter().skip(1).filter(is_section).count();
    let is_titled = headings.first().is_some_and(|title| title.ends_with(" agent") || title.starts_with("agent:"));
    let stem = paths::stem(&file.path).to_lowercase();
    let is_page = ["readme", "index", "template", "guide", "claude", "agents"].iter().any(|name| stem.contains(name));
    !is_page
        && (sections >= 3
            || (sections >= 1 && is_titled)
            || (sections == 2 && headings.iter().any(|heading| heading == "role")))
}

/// A line of three or more dashes and nothing else.
fn is_delimiter(line: &str) -> bool {
    line.starts_with(DELIMITER) && line.trim_start_matches('-').trim().is_empty()
}

/// The start of the first delimiter line at or after `from`, which starts a line.
pub fn closing_line(file: &File, from: usize) -> Option<usize> {
    file.lines(from..file.text.len()).find(|(_, line)| is_delimiter(line)).map(|(start, _)| start)
}

/// The key of a line that reads as `key:` at column 0.
pub fn key_of(line: &str) -> Option<&str> {
    let length = line.find(|character: char| !(character.is_alphanumeric() || matches!(character, '_' | '-')))?;
    let (key, rest) = line.split_at(length);
    (key.starts_with(char::is_alphabetic) && rest.trim_start_matches(' ').starts_with(':')).then_some(key)
}
