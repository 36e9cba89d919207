//! Values that parse, but not as their author reads them.

use std::ops::Range;

use super::Reading;
use super::repair::alone;
use crate::host::Fields;
use crate::source::File;
use crate::syntax::Entry;
use crate::syntax::yaml::YamlDocument;

/// The speakers of the sample dialogues that descriptions often hold.
const DIALOGUE_KEYS: [&str; 6] = ["user", "assistant", "context", "commentary", "example", "examples"];

/// A value that YAML takes otherwise than its author meant.
pub struct Misread {
    pub key: String,
    /// The text that is lost or gained.
    pub range: Range<usize>,
    pub how: Misreading,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Misreading {
    /// `bug #12`: the rest of the line is a comment.
    CutByHash,
    /// `&co reviewer`: the first word is an anchor or a tag.
    FirstWordLost,
    /// `user: …` under a description: each such line is a field.
    LinesBecomeFields,
    /// The repair put the value and its comment in one pair of quotes.
    CommentJoined,
    /// The repair put `{a: b}` in quotes.
    MappingQuoted,
}

impl Misread {
    pub(super) fn covers(&self, entry: &Entry) -> bool {
        match self.how {
            Misreading::LinesBecomeFields => self.range.contains(&entry.key_range.start),
            Misreading::CommentJoined | Misreading::MappingQuoted => self.key == entry.key,
            Misreading::CutByHash | Misreading::FirstWordLost => false,
        }
    }

    pub fn is_dialogue_key(key: &str) -> bool {
        DIALOGUE_KEYS.iter().any(|speaker| speaker.eq_ignore_ascii_case(key))
    }
}

pub(super) fn find(file: &File, fields: &Fields, document: &YamlDocument, reading: &Reading) -> Vec<Misread> {
    let mut misreads = Vec::from_iter(dialogue(document.root.entries()));
    for (key, field) in fields.iter().filter(|(_, field)| !field.cosmetic) {
        let Some(entry) = document.root.entry(key) else { continue };
        let was_quoted = matches!(reading, Reading::Repaired(repair) if repair.quoted.contains(&entry.node.range));
        let found = match (was_quoted, field.prose) {
            (true, prose) => quoted_by_repair(file, entry, prose),
            (false, true) => cut_by_hash(file, entry).or_else(|| first_word_lost(file, entry, document)),
            (false, false) => None,
        };
        misreads.extend(found.map(|(how, range)| Misread { key: key.clone(), range, how }));
    }
    misreads
}

fn dialogue(entries: &[Entry]) -> Option<Misread> {
    let after = entries.iter().skip_while(|entry| entry.key != "description").skip(1);
    let lines: Vec<_> =
        after.take_while(|entry| Misread::is_dialogue_key(&entry.key) && entry.node.text().is_some()).collect();
    let has_speaker = lines.iter().any(|entry| matches!(entry.key.to_lowercase().as_str(), "user" | "assistant"));
    let range = lines.first()?.key_range.start..lines.last()?.node.range.end;
    has_speaker.then(|| Misread { key: "description".to_owned(), range, how: Misreading::LinesBecomeFields })
}

fn quoted_by_repair(file: &File, entry: &Entry, is_prose: bool) -> Option<(Misreading, Range<usize>)> {
    let range = entry.node.range.clone();
    let value = file.slice(range.clone());
    if !is_prose && value.starts_with('{') && alone(value).is_some() {
        return Some((Misreading::MappingQuoted, range));
    }
    // In prose, only `# words` after a value that is valid by itself is surely a comment.
    let comment = if is_prose { value.find(" # ").filter(|_| alone(value).is_some()) } else { value.find(" #") }?;
    Some((Misreading::CommentJoined, range.start + comment + 1..range.end))
}

fn cut_by_hash(file: &File, entry: &Entry) -> Option<(Misreading, Range<usize>)> {
    let is_plain = !file.slice(entry.node.range.clone()).starts_with(['"', '\'']);
    let places = [Some(entry.key_range.end + ":".len()), is_plain.then_some(entry.node.range.end)];
    places.into_iter().flatten().find_map(|from| {
        let (start, rest) = file.lines(from..file.text.len()).next()?;
        let comment = rest.trim_start();
        let words = comment.strip_prefix('#')?;
        // `# note` is a comment, and `#12` and `# of items` are not.
        let is_text = words.starts_with(char::is_alphanumeric) || words.starts_with(" of ");
        is_text.then_some((Misreading::CutByHash, start + rest.len() - comment.len()..start + rest.len()))
    })
}

fn first_word_lost(file: &File, entry: &Entry, document: &YamlDocument) -> Option<(Misreading, Range<usize>)> {
    let before_value = entry.key_range.end..entry.node.range.start;
    let property = document.properties.iter().find(|property| before_value.contains(&property.start))?;
    let (sigil, name) = file.slice(property.clone()).split_at_checked(1)?;
    let is_aliased =
        || document.properties.iter().any(|other| file.slice(other.clone()).strip_prefix('*') == Some(name));
    let is_meant = if sigil == "&" { is_aliased() } else { name.starts_with('!') };
    (!is_meant).then(|| (Misreading::FirstWordLost, property.clone()))
}
