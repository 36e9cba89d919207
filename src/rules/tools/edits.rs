//! Changes to a tool list that several rules offer.

use std::ops::Range;

use crate::host::tool_name::intended_names;
use crate::host::{Mistake, ToolEntry, ToolList, ToolName, mcp};
use crate::project::KnownServer;
use crate::rules::prelude::*;
use crate::syntax::Entry;
use crate::text::folded;

/// Removes entries, each with the separator that would be left over. `None` if that would lose a comment.
pub fn removal(list: &ToolList, is_removed: impl Fn(usize, &ToolEntry) -> bool) -> Option<Vec<Edit>> {
    let file = &list.key.file;
    let (mut edits, mut kept_end, mut run) = (Vec::new(), None, None::<Range<usize>>);
    for (index, entry) in list.entries.iter().enumerate() {
        let extent = with_quotes(entry)?;
        if is_removed(index, entry) {
            run = Some(run.map_or(extent.start, |run| run.start)..extent.end);
        } else {
            edits.extend(run.take().map(|run| Edit::new(run.start..extent.start, "")));
            kept_end = Some(extent.end);
        }
    }
    if let Some(run) = run {
        edits.push(Edit::new(kept_end?..run.end, ""));
    }
    edits.iter().all(|edit| !file.slice(edit.range.clone()).contains('#')).then_some(edits)
}

fn with_quotes(entry: &ToolEntry) -> Option<Range<usize>> {
    let Range { start, end } = entry.exact_span()?.range;
    let around = entry.span.file.slice(start.saturating_sub(1)..end + 1);
    let is_quoted = ['"', '\''].iter().any(|&quote| around.starts_with(quote) && around.ends_with(quote));
    Some(if is_quoted { start - 1..end + 1 } else { start..end })
}

/// Puts `name` in place of an entry's name.
pub fn renaming(entry: &ToolEntry, name: &str) -> Option<Edit> {
    entry.exact_span().map(|_| Edit::new(entry.name_span().range, name))
}

/// Writes a badly punctuated string again with commas, if every word in it is a tool.
pub fn repunctuation(definition: &Definition, key: &str) -> Option<Fix> {
    let field = definition.field(key)?;
    let text = field.node.text()?;
    let names = intended_names(text)?.into_iter().map(|range| &text[range]).filter(|name| *name != "-");
    let known = names.map(|name| match ToolName::of(name, &Default::default()) {
        ToolName::Unknown => Mistake::of(name).meant(),
        _ => Some(name),
    });
    let names = known.collect::<Option<Vec<_>>>().filter(|names| !names.is_empty())?;
    let edit = Edit::new(field.key_range.end..field.node.range.end, format!(": {}", names.join(", ")));
    Some(Fix::meant("separate the tools with commas", [edit]))
}

/// The way out of a mistake in a name.
pub fn advice(mistake: &Mistake) -> String {
    match mistake {
        Mistake::Punctuation(what) => format!("{}; write `Read, Grep`", what.what()),
        Mistake::Typo(tool) => did_you_mean(tool),
        Mistake::Foreign(tool) => format!("this is another product's name for it; {}", did_you_mean(tool)),
        Mistake::Mcp => "write `mcp__server`, or `mcp__server__tool`".to_owned(),
        Mistake::Program => {
            "programs run through `Bash`: write `Bash(program *)`, which `lineup-lint guard --install` enforces"
                .to_owned()
        }
        Mistake::MeansEverything => "list the tools that it needs; `tools: \"*\"` gives all".to_owned(),
        Mistake::MeansNothing => "write `[]` for none".to_owned(),
        Mistake::Unfamiliar => {
            format!("Claude Code {} has no such tool; if it is newer, add it to `known-tools`", CATALOG.checked_on)
        }
    }
}

/// Gives a misspelled key its name. For `tools`, the entries get Claude Code's names too, or else there is no fix.
pub fn field_renaming(document: &Document, entry: &Entry, field: &str) -> Option<Fix> {
    let mut fix = replacing(&document.key_span(entry), field);
    if field != "tools" {
        return Some(fix);
    }
    let list = Some(ToolList::read(&document.file, entry)).filter(ToolList::keeps_its_intent)?;
    for entry in &list.entries {
        let meant = match CATALOG.tool(entry.name()) {
            Some((_, tool)) => tool.successor.as_deref(),
            None => Mistake::of(entry.name()).meant(),
        };
        if let Some(meant) = meant {
            fix.edits.push(renaming(entry, meant)?);
        }
    }
    Some(fix)
}

/// The advice for a name that is no tool. A server of a like name is a better guess than any other.
pub fn advice_among_servers(name: &str, mistake: &Mistake, context: &Context) -> (String, Option<&'static str>) {
    let word = folded(name);
    let is_meant = |server: &&KnownServer| {
        let own = folded(&server.name);
        let bare = own.replace("mcp", "").replace("server", "");
        word == own
            || word == bare
            || (mistake.meant().is_none()
                && word.len() > 3
                && bare.len() > 3
                && (bare.contains(&word) || word.starts_with(&bare)))
    };
    match context.servers.iter().take(CANDIDATES).find(is_meant).filter(|_| !matches!(mistake, Mistake::Typo(_))) {
        Some(server) => (
            format!(
                "for the MCP server {}, write {}",
                code(&server.name),
                code(&format!("{}{}", mcp::PREFIX, server.spelled))
            ),
            None,
        ),
        None => (advice(mistake), mistake.meant()),
    }
}
