use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

pub struct Heading<'a> {
    pub level: usize,
    pub title: &'a str,
    pub range: Range<usize>,
}

pub fn headings(text: &str) -> Vec<Heading<'_>> {
    let headings = Parser::new(text).into_offset_iter().filter_map(|(event, range)| {
        let Event::Start(Tag::Heading { level, .. }) = event else { return None };
        let line = text.get(range.clone())?.lines().next()?;
        let title = line.trim_matches(['#', ' ', '\t']);
        Some(Heading { level: level as usize, title, range: range.start..range.start + line.len() })
    });
    headings.collect()
}

/// Code blocks, in order.
pub fn code_blocks(text: &str) -> Vec<Range<usize>> {
    let events = Parser::new(text).into_offset_iter();
    events.filter(|(event, _)| matches!(event, Event::Start(Tag::CodeBlock(_)))).map(|(_, range)| range).collect()
}
