//! Edits to JSON that keep its layout, and every byte that they are not about.

use std::ops::Range;

use super::Edit;
use crate::source::File;
use crate::syntax::Node;

impl Edit {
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
}

fn members(parent: &Node) -> Vec<Range<usize>> {
    parent
        .items()
        .iter()
        .map(|item| item.range.clone())
        .chain(parent.entries().iter().map(|entry| entry.range()))
        .collect()
}
