//! Splits broken frontmatter into the fields that its author meant.

use std::ops::Range;

use foldhash::HashSet;

use crate::host::Fields;
use crate::host::frontmatter::{Misread, key_of};
use crate::source::File;

pub struct WrittenField<'a> {
    pub key: &'a str,
    /// From the key to the end of its last line of text. Blank lines and comments after it are left out.
    pub range: Range<usize>,
    /// It goes on in lines that are not indented.
    pub spills: bool,
    /// It is free text, and no name.
    pub is_prose: bool,
}

/// `None` if text comes before the first key.
pub fn split<'a>(file: &'a File, table: &Fields, range: Range<usize>) -> Option<Vec<WrittenField<'a>>> {
    let last_closing_tag = file.slice(range.clone()).rfind("</example").map_or(0, |at| range.start + at);
    let (mut fields, mut seen, mut in_example) = (Vec::<WrittenField>::new(), HashSet::default(), false);
    for (start, line) in file.lines(range).filter(|(_, line)| !line.trim().is_empty() && !line.starts_with('#')) {
        let end = start + line.len();
        let open_prose = fields.last().filter(|field| field.is_prose);
        let starts_field = |key: &&str| {
            let has_blank =
                line[key.len()..].trim_start_matches(' ')[1..].chars().next().is_none_or(char::is_whitespace);
            match open_prose {
                Some(_) if in_example && start < last_closing_tag => false,
                Some(_) if table.recognises(key) => !seen.contains(key),
                Some(prose) => {
                    has_blank
                        && !Misread::is_dialogue_key(key)
                        && (!prose.spills || key.starts_with(char::is_lowercase))
                }
                None => true,
            }
        };
        match key_of(line).filter(starts_field) {
            Some(key) => {
                seen.insert(key);
                let is_prose = key != "name" && table.get(key).is_some_and(|field| field.prose);
                fields.push(WrittenField { key, range: start..end, spills: false, is_prose });
                in_example = false;
            }
            None => {
                let field = fields.last_mut()?;
                field.range.end = end;
                field.spills |= !line.starts_with([' ', '\t']);
            }
        }
        if let Some(last_tag) = line.rfind("<example").max(line.rfind("</example")) {
            in_example = !line[last_tag..].starts_with("</");
        }
    }
    Some(fields)
}
