use crate::source::limits;
use std::ops::Range;

/// A YAML or JSON value.
#[derive(Clone, Debug)]
pub struct Node {
    pub value: Value,
    pub range: Range<usize>,
}

#[derive(Clone, Debug)]
pub enum Value {
    Null,
    Bool(bool),
    Number(f64),
    Text(String),
    List(Vec<Node>),
    /// In the order written, repeated keys included.
    Map(Vec<Entry>),
}

/// A value's type, which is all that a message may say of a value that could be a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum NodeKind {
    #[strum(to_string = "empty")]
    Null,
    #[strum(to_string = "a boolean")]
    Bool,
    #[strum(to_string = "a number")]
    Number,
    #[strum(to_string = "text")]
    Text,
    #[strum(to_string = "a list")]
    List,
    #[strum(to_string = "a mapping")]
    Map,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: String,
    pub key_range: Range<usize>,
    pub node: Node,
}

#[derive(Clone, Debug)]
pub struct SyntaxError {
    /// Never quotes the text, which may hold a secret.
    pub message: String,
    pub offset: usize,
    /// The text may well be valid, but it passes one of lineup-lint's limits.
    pub is_limit: bool,
}

impl SyntaxError {
    pub fn new(message: impl Into<String>, offset: usize) -> Self {
        Self { message: message.into(), offset, is_limit: false }
    }

    pub(super) fn too_deep(offset: usize) -> Self {
        let message = format!("it nests deeper than {} levels", limits::NESTING);
        Self { message, offset, is_limit: true }
    }
}

impl Node {
    pub fn of_text(text: &str, range: Range<usize>) -> Self {
        Self { value: Value::Text(text.to_owned()), range }
    }

    /// The mappings that hold this node under a path of keys such as `permissions.deny`.
    pub fn under(self, path: &str) -> Self {
        path.rsplit('.').fold(self, |node, key| {
            let range = node.range.clone();
            Self { value: Value::Map(vec![Entry { key: key.to_owned(), key_range: range.clone(), node }]), range }
        })
    }
    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn bool(&self) -> Option<bool> {
        match self.value {
            Value::Bool(value) => Some(value),
            _ => None,
        }
    }

    /// A string, number or boolean as text.
    pub fn scalar(&self) -> Option<String> {
        match &self.value {
            Value::Text(text) => Some(text.clone()),
            Value::Number(number) => Some(number.to_string()),
            Value::Bool(value) => Some(value.to_string()),
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    pub fn is_list(&self) -> bool {
        matches!(self.value, Value::List(_))
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    /// Whether JavaScript, which Claude Code is written in, counts the value as true.
    pub fn is_truthy(&self) -> bool {
        match &self.value {
            Value::Null => false,
            Value::Bool(value) => *value,
            Value::Number(number) => *number != 0.0,
            Value::Text(text) => !text.is_empty(),
            Value::List(_) | Value::Map(_) => true,
        }
    }

    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::List(items) => items,
            _ => &[],
        }
    }

    /// A list's items, or else the node itself.
    pub fn one_or_many(&self) -> &[Node] {
        if self.is_list() { self.items() } else { std::slice::from_ref(self) }
    }

    pub fn entries(&self) -> &[Entry] {
        match &self.value {
            Value::Map(entries) => entries,
            _ => &[],
        }
    }

    /// The last entry with this key, which is the one that counts.
    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().rfind(|entry| entry.key == key)
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.node)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        let Value::Map(entries) = &mut self.value else { return None };
        Some(&mut entries.iter_mut().rfind(|entry| entry.key == key)?.node)
    }

    /// Follows a path of keys such as `permissions.deny`.
    pub fn find(&self, path: &str) -> Option<&Entry> {
        match path.split_once('.') {
            Some((first, rest)) => self.get(first)?.find(rest),
            None => self.entry(path),
        }
    }

    pub fn kind(&self) -> NodeKind {
        match self.value {
            Value::Null => NodeKind::Null,
            Value::Bool(_) => NodeKind::Bool,
            Value::Number(_) => NodeKind::Number,
            Value::Text(_) => NodeKind::Text,
            Value::List(_) => NodeKind::List,
            Value::Map(_) => NodeKind::Map,
        }
    }

    /// The value without its positions, for comparing.
    /// Equal for nodes that differ only in layout, in the order of keys, or in these keys at the top.
    pub fn identity(&self, apart_from: &[&str]) -> String {
        let mut json = self.to_json();
        json.as_object_mut().into_iter().for_each(|keys| keys.retain(|key, _| !apart_from.contains(&key.as_str())));
        json.sort_all_objects();
        json.to_string()
    }

    /// Every text in it, at any depth.
    pub fn texts(&self) -> Vec<&str> {
        let inner = self.items().iter().chain(self.entries().iter().map(|entry| &entry.node));
        self.text().into_iter().chain(inner.flat_map(Self::texts)).collect()
    }

    pub fn to_json(&self) -> serde_json::Value {
        match &self.value {
            Value::Null => serde_json::Value::Null,
            Value::Bool(value) => (*value).into(),
            Value::Number(number) => (*number).into(),
            Value::Text(text) => text.as_str().into(),
            Value::List(items) => items.iter().map(Node::to_json).collect(),
            Value::Map(entries) => entries.iter().map(|entry| (entry.key.as_str(), entry.node.to_json())).collect(),
        }
    }

    pub fn move_offsets(&mut self, to: &impl Fn(usize) -> usize) {
        self.range = to(self.range.start)..to(self.range.end);
        match &mut self.value {
            Value::List(items) => items.iter_mut().for_each(|item| item.move_offsets(to)),
            Value::Map(entries) => {
                for entry in entries {
                    entry.key_range = to(entry.key_range.start)..to(entry.key_range.end);
                    entry.node.move_offsets(to);
                }
            }
            _ => {}
        }
    }
}

impl Entry {
    /// The value, or the key where no value is written.
    pub fn value_range(&self) -> Range<usize> {
        if self.node.range.is_empty() { self.key_range.clone() } else { self.node.range.clone() }
    }

    /// From the key to the end of the value.
    pub fn range(&self) -> Range<usize> {
        self.key_range.start..self.key_range.end.max(self.node.range.end)
    }
}
