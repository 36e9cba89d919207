//! Builds a tree from granit's events.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError, StructureStyle, Tag};

use super::{YamlDocument, scalar};
use crate::source::limits;
use crate::syntax::{Entry, Node, SyntaxError, Value};

pub(super) fn build(text: &str) -> Result<YamlDocument, SyntaxError> {
    if let Some(offset) = memchr::memchr(0, text.as_bytes()) {
        return Err(SyntaxError::new("it holds a NUL character", offset));
    }
    let options = granit_parser::options! {
        emit_anchor_events: true,
        simple_key_max_lookahead: 8192,
        flow_nesting_limit: limits::NESTING,
        block_nesting_limit: limits::NESTING,
    };
    let mut builder = Builder { text, ..Builder::default() };
    for event in Parser::new_from_str_with_options(text, options) {
        let (event, span) = event.map_err(|error| syntax_error(text, &error))?;
        builder.properties.extend(span.tag_span().and_then(|tag| tag.byte_range()));
        builder.take(event, span.byte_range().unwrap_or_default(), span.start.col())?;
    }
    let root = builder.root.unwrap_or(Node { value: Value::Null, range: 0..0 });
    Ok(YamlDocument { root, properties: builder.properties })
}

fn syntax_error(text: &str, error: &ScanError) -> SyntaxError {
    let offset = error.marker().byte_offset().unwrap_or(text.len());
    let message = match error.kind() {
        ErrorKind::RecursionLimitExceeded => return SyntaxError::too_deep(offset),
        ErrorKind::MappingValueNotAllowed => "a `:` in an unquoted value starts a mapping".to_owned(),
        ErrorKind::SimpleKeyExpected => "a line is neither `key: value` nor indented under a key".to_owned(),
        ErrorKind::UnknownAnchor => "a value that starts with `*` is an alias".to_owned(),
        _ => error.info().to_string(),
    };
    SyntaxError::new(message, offset)
}

#[derive(Default)]
struct Builder<'a> {
    text: &'a str,
    open: Vec<Collection>,
    anchored: HashMap<usize, Node>,
    copied_bytes: usize,
    properties: Vec<Range<usize>>,
    root: Option<Node>,
}

struct Collection {
    is_map: bool,
    is_flow: bool,
    anchor: usize,
    start: usize,
    /// Lines inside this collection must be indented past this column.
    margin: Option<usize>,
    /// For a mapping, keys and values in turn.
    children: Vec<Node>,
}

impl Builder<'_> {
    fn take(&mut self, event: Event, range: Range<usize>, column: usize) -> Result<(), SyntaxError> {
        if event.is_node() && self.open.last().is_some_and(|parent| parent.is_flow) && !range.is_empty() {
            self.require_indent(column, range.start)?;
        }
        match event {
            Event::DocumentStart { .. } if self.root.is_some() => {
                Err(SyntaxError::new("`...` ends the YAML, and more follows", range.start))
            }
            Event::Anchor { .. } => {
                self.properties.push(range);
                Ok(())
            }
            Event::Alias { anchor_id, .. } => self.alias(anchor_id, range),
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                // The parser's own buffer can be twice as long as the text, and the tree is kept for the whole run.
                let node = self.scalar(value.to_string(), style, tag.as_deref(), range)?;
                self.add(node, anchor_id)
            }
            Event::SequenceStart { style, anchor_id, .. } => self.begin(false, style, anchor_id, range.start, column),
            Event::MappingStart { style, anchor_id, .. } => self.begin(true, style, anchor_id, range.start, column),
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.end(range.end),
            _ => Ok(()),
        }
    }

    fn scalar(
        &self,
        text: String,
        style: ScalarStyle,
        tag: Option<&Tag>,
        range: Range<usize>,
    ) -> Result<Node, SyntaxError> {
        let written = self.text.get(range.clone()).unwrap_or_default();
        if matches!(style, ScalarStyle::SingleQuoted { .. } | ScalarStyle::DoubleQuoted { .. }) {
            for (at, _) in written.match_indices('\n') {
                let line = &written[at + 1..];
                let content = line.trim_start_matches(' ');
                if !content.trim_start_matches('\t').starts_with(['\r', '\n']) {
                    self.require_indent(line.len() - content.len(), range.start + at + 1)?;
                }
            }
        }
        let is_typed = tag.is_none_or(|tag| matches!(tag.core_suffix(), Some("int" | "float" | "bool" | "null")));
        let value = if matches!(style, ScalarStyle::Plain { .. }) && is_typed {
            scalar::resolve(text)
        } else {
            Value::Text(text)
        };
        // An absent value borrows the span of a neighbouring token.
        let is_absent = matches!(value, Value::Null) && !matches!(written, "~" | "null" | "Null" | "NULL");
        let length = if is_absent { 0 } else { written.trim_end().len() };
        Ok(Node { value, range: range.start..range.start + length })
    }

    /// granit allows continuation lines at any column. Claude Code allows only a closing bracket there.
    fn require_indent(&self, column: usize, offset: usize) -> Result<(), SyntaxError> {
        match self.open.last().and_then(|parent| parent.margin) {
            Some(margin) if column <= margin => {
                Err(SyntaxError::new("a quoted or bracketed value continues on a line that is not indented", offset))
            }
            _ => Ok(()),
        }
    }

    fn begin(
        &mut self,
        is_map: bool,
        style: StructureStyle,
        anchor: usize,
        start: usize,
        column: usize,
    ) -> Result<(), SyntaxError> {
        if self.open.len() >= limits::NESTING {
            return Err(SyntaxError::too_deep(start));
        }
        let parent = self.open.last();
        let is_flow = style == StructureStyle::Flow || parent.is_some_and(|parent| parent.is_flow);
        let outer = parent.and_then(|parent| parent.margin);
        // A list may sit at its key's column, and granit then reports where its first item starts.
        let margin = if is_flow || (!is_map && outer.is_some()) { outer } else { Some(column) };
        self.open.push(Collection { is_map, is_flow, anchor, start, margin, children: Vec::new() });
        Ok(())
    }

    fn end(&mut self, bracket_end: usize) -> Result<(), SyntaxError> {
        let Some(Collection { is_map, is_flow, anchor, start, children, .. }) = self.open.pop() else { return Ok(()) };
        let last_child = children.iter().map(|child| child.range.end).max().unwrap_or(start);
        let end = if is_flow { bracket_end } else { last_child };
        let value = if is_map { Value::Map(entries(children)) } else { Value::List(children) };
        self.add(Node { value, range: start..end.max(start) }, anchor)
    }

    fn alias(&mut self, anchor: usize, range: Range<usize>) -> Result<(), SyntaxError> {
        let Some(target) = self.anchored.get(&anchor) else {
            return Err(SyntaxError::new("an alias refers to the value that contains it", range.start));
        };
        let (bytes, depth) = weigh(target);
        if self.open.len() + depth > limits::NESTING {
            return Err(SyntaxError::too_deep(range.start));
        }
        let copy = Node { value: target.value.clone(), range: range.clone() };
        self.spend(bytes, range.start)?;
        self.properties.push(range);
        self.add(copy, 0)
    }

    fn add(&mut self, node: Node, anchor: usize) -> Result<(), SyntaxError> {
        if anchor != 0 {
            self.spend(weigh(&node).0, node.range.start)?;
            self.anchored.insert(anchor, node.clone());
        }
        match self.open.last_mut() {
            Some(parent) => parent.children.push(node),
            None => self.root = Some(node),
        }
        Ok(())
    }

    fn spend(&mut self, bytes: usize, offset: usize) -> Result<(), SyntaxError> {
        self.copied_bytes += bytes;
        if self.copied_bytes <= limits::ALIAS_BYTES {
            return Ok(());
        }
        let message = format!("its aliases expand to more than {} MiB", limits::ALIAS_BYTES >> 20);
        Err(SyntaxError { message, offset, is_limit: true })
    }
}

/// Pairs keys with values, and resolves `<<`. A mapping's own keys beat merged ones, and an earlier merge a later.
fn entries(children: Vec<Node>) -> Vec<Entry> {
    let (mut own, mut merged) = (Vec::with_capacity(children.len() / 2), Vec::new());
    let mut children = children.into_iter();
    while let (Some(key), Some(node)) = (children.next(), children.next()) {
        if key.text() == Some("<<") && node.one_or_many().iter().all(Node::is_map) {
            merged.extend(node.one_or_many().iter().flat_map(|map| map.entries().iter().rev().cloned()));
        } else {
            own.push(Entry { key: key.scalar().unwrap_or_default(), key_range: key.range, node });
        }
    }
    if !merged.is_empty() {
        let mut keys: HashSet<String> = own.iter().map(|entry| entry.key.clone()).collect();
        own.extend(merged.into_iter().filter(|entry| keys.insert(entry.key.clone())));
    }
    own
}

/// Roughly the memory that a copy takes, and its depth.
fn weigh(node: &Node) -> (usize, usize) {
    let items = node.items().iter().map(weigh);
    let entries = node.entries().iter().map(|entry| {
        let (bytes, depth) = weigh(&entry.node);
        (bytes + entry.key.len(), depth)
    });
    let alone = size_of::<Node>() + node.text().map_or(0, str::len);
    items.chain(entries).fold((alone, 0), |(bytes, depth), child| (bytes + child.0, depth.max(child.1 + 1)))
}
