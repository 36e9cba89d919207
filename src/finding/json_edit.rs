//! Edits to JSON that keep its layout, and every byte that they are not about.

use serde::Serialize;
use serde_json::Value;
use serde_json::ser::{PrettyFormatter, Serializer};
use std::ops::Range;

use super::Edit;
use crate::source::File;
use crate::syntax::Node;

impl Edit {
    /// Gives a key such as `permissions.deny` a value. `None` if something other than a mapping is in the way.
    pub fn json_setting(file: &File, root: &Node, key: &str, value: Value) -> Option<Self> {
        let (mut parent, mut names) = (root, key.split('.'));
        while let Some(name) = names.next() {
            if !parent.is_map() {
                return None;
            }
            let Some(child) = parent.get(name) else {
                let value = names.rev().fold(value, |inner, name| serde_json::json!({name: inner}));
                return Some(Self::json_insertion(
                    file,
                    parent,
                    &format!("\"{name}\": {}", laid_out(&value, file, root, parent)),
                ));
            };
            parent = child;
        }
        Some(Self::new(parent.range.clone(), value.to_string()))
    }

    /// Adds an item to the list under a key, and the list too if need be.
    pub fn json_appending(file: &File, root: &Node, key: &str, item: Value) -> Option<Self> {
        match root.find(key).map(|entry| &entry.node) {
            Some(list) if list.is_list() => Some(Self::json_insertion(file, list, &laid_out(&item, file, root, list))),
            Some(_) => None,
            None => Self::json_setting(file, root, key, Value::Array(vec![item])),
        }
    }

    /// Adds `member` as the last of an object or a list, laid out as the first is.
    pub fn json_insertion(file: &File, parent: &Node, member: &str) -> Self {
        let members = members(parent);
        let (Some(first), Some(last)) = (members.first(), members.last()) else {
            return Self::new(parent.range.start + 1..parent.range.start + 1, member);
        };
        let lead = file.slice(parent.range.start + 1..first.start);
        Self::new(last.end..last.end, format!(",{}{member}", if lead.is_empty() { " " } else { lead }))
    }

    /// Takes out the member that starts at `start`, with the comma that would be left over. It undoes an insertion.
    pub fn json_removal(parent: &Node, start: usize) -> Option<Self> {
        let members = members(parent);
        let at = members.iter().position(|member| member.start == start)?;
        let range = match (at.checked_sub(1), members.get(at + 1)) {
            (Some(previous), _) => members[previous].end..members[at].end,
            (None, Some(next)) => start..next.start,
            (None, None) => members[at].clone(),
        };
        Some(Self::new(range, ""))
    }

    /// The same for any number of members, by their positions.
    pub fn json_removals(parent: &Node, is_removed: impl Fn(usize) -> bool) -> Vec<Self> {
        let (members, mut edits) = (members(parent), Vec::new());
        let first_kept = (0..members.len()).find(|at| !is_removed(*at));
        if let Some((first, last)) = members.first().zip(members.last())
            && first_kept != Some(0)
        {
            edits.push(Self::new(first.start..first_kept.map_or(last.end, |at| members[at].start), ""));
        }
        let later = (first_kept.unwrap_or(members.len())..members.len()).filter(|at| is_removed(*at));
        edits.extend(later.map(|at| Self::new(members[at - 1].end..members[at].end, "")));
        edits
    }
}

fn members(parent: &Node) -> Vec<Range<usize>> {
    parent
        .items()
        .iter()
        .map(|item| item.range.clone())
        .chain(parent.entries().iter().map(|entry| entry.range()))
        .collect()
}

/// On lines of its own and indented alike, if the parent's members are.
fn laid_out(value: &Value, file: &File, root: &Node, parent: &Node) -> String {
    let indent_in =
        |parent: &Node| Some(file.slice(parent.range.start + 1..members(parent).first()?.start).rsplit_once('\n')?.1);
    let (Some(unit), Some(indent)) = (indent_in(root), indent_in(parent)) else { return value.to_string() };
    let mut text = Vec::new();
    value.serialize(&mut Serializer::with_formatter(&mut text, PrettyFormatter::with_indent(unit.as_bytes()))).ok();
    String::from_utf8_lossy(&text).replace('\n', &format!("{}{indent}", file.line_end()))
}
