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

/// Each `@path` outside code that reads as the name of a file, and not of a person or a package.
pub fn imports(text: &str) -> Vec<Range<usize>> {
    const ENDINGS: [&str; 7] = [".md", ".mdx", ".txt", ".json", ".toml", ".yaml", ".yml"];
    let candidates = memchr::memchr_iter(b'@', text.as_bytes())
        .filter(|at| text[..*at].chars().next_back().is_none_or(char::is_whitespace));
    let paths = candidates.filter_map(|at| {
        let path = text[at..]
            .split(|character: char| character.is_whitespace() || character == '#')
            .next()?
            .trim_end_matches(['.', ',', ';', ':', ')', '*']);
        let is_file =
            ENDINGS.iter().any(|ending| path.ends_with(ending)) || path.starts_with("@./") || path.starts_with("@../");
        (is_file && !path.contains(['<', '{', '[', '*', '$', '\\'])).then_some(at..at + path.len())
    });
    let mut paths: Vec<_> = paths.collect();
    if !paths.is_empty() {
        let is_quoted = |event: &Event| {
            matches!(event, Event::Code(_) | Event::InlineHtml(_) | Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock))
        };
        let quoted: Vec<_> = Parser::new(text)
            .into_offset_iter()
            .filter(|(event, _)| is_quoted(event))
            .map(|(_, range)| range)
            .collect();
        paths.retain(|path| {
            quoted
                .get(quoted.partition_point(|range| range.end <= path.start))
                .is_none_or(|range| path.start < range.start)
        });
    }
    paths
}

/// The target of each link, with the link's place.
pub fn links(text: &str) -> Vec<(String, Range<usize>)> {
    let links = Parser::new(text).into_offset_iter().filter_map(|(event, range)| match event {
        Event::Start(Tag::Link { dest_url, .. }) => Some((dest_url.into_string(), range)),
        _ => None,
    });
    links.collect()
}
