//! Puts a suggestion in its file.

use std::sync::Arc;

use super::Suggestion;
use crate::finding::Edit;
use crate::fix::Fixed;
use crate::host::{Definition, Document, Scope};
use crate::syntax::yaml::double_quoted;

impl Suggestion<'_> {
    pub fn is_as_written(&self) -> bool {
        let written = self.definition.tools.iter().flat_map(|list| &list.entries).map(|entry| entry.text.as_str());
        let [mut written, mut proposed] = [written.collect(), self.tools()];
        written.sort_unstable();
        proposed.sort_unstable();
        written == proposed
    }

    /// The file with the line in it, or why it cannot be written.
    pub fn applied(&self) -> Result<Fixed, &'static str> {
        let (definition, line) = (self.definition, self.tools().join(", "));
        let file = &definition.file;
        if self.is_incomplete {
            return Err("its prompt speaks of MCP tools that it does not name");
        }
        if !matches!(definition.scope(), Scope::Project | Scope::Plugin | Scope::User)
            || !file.is_utf8
            || !definition.is_read_whole()
            || line.is_empty()
        {
            return Err("it is not a file that can be edited safely");
        }
        let edited = |value: &str| -> Option<Fixed> {
            let edit = match definition.field("tools") {
                Some(field) if file.slice(field.range()).contains('#') => return None,
                Some(field) => Edit::new(
                    field.key_range.end..field.node.range.end.max(field.key_range.end + 1),
                    format!(": {value}"),
                ),
                None => {
                    let end = definition.frontmatter.range.end;
                    let end = file.text.get(..end)?.trim_end_matches(['\r', '\n']).len();
                    Edit::new(end..end, format!("{}tools: {value}", file.line_end()))
                }
            };
            let after = file.with_text(Edit::apply(&file.text, [&edit]));
            let reread = Definition::read(Arc::clone(&after), definition.origin.clone());
            let listed = reread.tools.iter().flat_map(|list| &list.entries).map(|entry| entry.text.as_str());
            let is_proven = reread.is_read_whole()
                && listed.eq(self.tools())
                && Document::says_the_same(definition, &reread, Some("tools"));
            is_proven.then(|| Fixed { before: Arc::clone(file), after, fixes: 1 })
        };
        let plain = if line.contains(": ") || line.contains(" #") { None } else { edited(&line) };
        plain
            .or_else(|| edited(&double_quoted(&line)))
            .ok_or("the line cannot be put in without changing something else")
    }
}
