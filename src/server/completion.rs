//! Completion works on lines, since frontmatter is rarely valid in mid-word.

use std::collections::BTreeSet;

use lsp_types::{CompletionItem, CompletionItemKind};

use super::convert;
use super::state::State;
use crate::finding::Edit;
use crate::host::frontmatter::{DELIMITER, closing_line, key_of};
use crate::host::{CATALOG, Document, DocumentKind, Shape, model_name, tool_name};
use crate::project::Context;
use crate::rules::wording::Worded;
use crate::source::Span;

/// Each with a word on what it is.
pub type Values = BTreeSet<(String, String)>;

pub fn answer(state: &State, span: &Span) -> Option<Vec<CompletionItem>> {
    let (file, cursor) = (&span.file, span.range.start);
    if file.text.trim().len() < DELIMITER.len() {
        return frontmatter(state, span);
    }
    if !file.text.starts_with(DELIMITER) {
        return None;
    }
    let (start, _) = file.lines(0..file.text.len()).nth(1).or(Some((file.text.len(), "")))?;
    if cursor < start || closing_line(file, start).is_some_and(|end| cursor >= end) {
        return None;
    }
    let line_start = file.line_around(cursor).start;
    let typed = file.slice(line_start..cursor);
    let is_value = typed.contains(':') || typed.starts_with([' ', '\t', '-']);
    let word = typed.rsplit([' ', '\t', ',', '(', '[', '"', '\'']).next()?;
    if typed.trim_start().starts_with('#') || typed.contains(" #") {
        return None;
    }
    let key = file.lines(start..cursor).filter_map(|(_, line)| key_of(line)).last();

    state.in_contexts(span.path(), |context| {
        let document = context.documents().find(|document| document.file.path == span.path())?;
        let item = |label: &str, text: String, kind: CompletionItemKind, detail: String| CompletionItem {
            label: label.to_owned(),
            kind: Some(kind),
            detail: Some(detail),
            text_edit: Some(convert::text_edit(file, &Edit::new(cursor - word.len()..cursor, text)).into()),
            ..CompletionItem::default()
        };
        if !is_value {
            let present: BTreeSet<_> = file
                .lines(start..closing_line(file, start).unwrap_or(file.text.len()))
                .filter_map(|(_, line)| key_of(line))
                .collect();
            let absent =
                document.fields().iter().filter(|(key, _)| !present.contains(key.as_str()) && document.heeds(key));
            return Some(
                absent
                    .map(|(key, field)| item(key, format!("{key}: "), CompletionItemKind::PROPERTY, field.shape.what()))
                    .collect(),
            );
        }
        // After a whole value, a blank asks for nothing, and Enter must stay a new line.
        let expects_value =
            typed[..typed.len() - word.len()].trim_end().ends_with([':', ',', '[', '(', '-', '"', '\'']);
        let is_next_tool = !word.is_empty() && key?.to_lowercase().ends_with("tools");
        if !expects_value && !is_next_tool {
            return None;
        }
        if word.ends_with(':') && word.len() >= typed.len() {
            return Some(Vec::new());
        }
        let values = values(key?, typed, document, context).into_iter();
        Some(values.map(|(value, detail)| item(&value, value.clone(), CompletionItemKind::VALUE, detail)).collect())
    })
}

/// For an agent or a skill that has no text yet, the fields that it should start with.
fn frontmatter(state: &State, span: &Span) -> Option<Vec<CompletionItem>> {
    let kind = state.in_contexts(span.path(), |context| {
        Some(context.documents().find(|document| document.file.path == span.path())?.kind)
    })?;
    let name = span.path().file_stem()?.to_str()?;
    let fields = match kind {
        DocumentKind::Agent => {
            format!("name: {name}\ndescription: Say when Claude should use this agent.\ntools: Read, Grep, Glob")
        }
        DocumentKind::Skill | DocumentKind::Command => {
            "description: Say what this does, and when to use it.".to_owned()
        }
    };
    let edit = Edit::new(0..span.range.start, format!("{DELIMITER}\n{fields}\n{DELIMITER}\n"));
    Some(vec![CompletionItem {
        label: format!("{DELIMITER} frontmatter"),
        kind: Some(CompletionItemKind::SNIPPET),
        detail: Some(format!("the fields of a new {kind}")),
        text_edit: Some(convert::text_edit(&span.file, &edit).into()),
        ..CompletionItem::default()
    }])
}

fn values(key: &str, typed: &str, document: &Document, context: &Context) -> Values {
    let open_tool = typed
        .rsplit_once('(')
        .filter(|(_, inside)| !inside.contains(')'))
        .and_then(|(before, _)| before.rsplit([' ', ',', '[', '"']).next());
    match (key, document.fields().get(key).map(|field| &field.shape), open_tool) {
        ("agent", ..) => agents(context),
        ("context", ..) => plain(["fork"]),
        ("tools" | "disallowedTools" | "allowed-tools" | "disallowed-tools", _, Some(tool)) => agents(context)
            .into_iter()
            .filter(|(id, _)| *id != document.id && tool_name::launches_agents(tool))
            .collect(),
        ("tools" | "disallowedTools" | "allowed-tools" | "disallowed-tools", ..) => tools(context),
        ("model", ..) => {
            let aliases = model_name::aliases().map(|alias| (alias.to_owned(), "alias".to_owned()));
            aliases.chain(model_name::active_ids().map(|id| (id, "id".to_owned()))).collect()
        }
        ("skills", ..) => skills(context),
        (_, Some(Shape::Boolean | Shape::Switch), _) => plain(["true", "false"]),
        (_, shape, _) => choices(shape),
    }
}

pub fn agents(context: &Context) -> Values {
    context.session.roster().into_values().map(|agent| (agent.id.clone(), agent.scope().to_string())).collect()
}

pub fn skills(context: &Context) -> Values {
    plain(context.session.skills().map(|skill| skill.id.as_str()))
}

pub fn tools(context: &Context) -> Values {
    let known = CATALOG.usable_tools().filter_map(|name| Some((name, CATALOG.tool(name)?.1.can)));
    let configured = context.session.extensions.tools.iter().map(|(name, capability)| (name.as_str(), *capability));
    known.chain(configured).map(|(name, capability)| (name.to_owned(), capability.to_string())).collect()
}

pub fn choices(shape: Option<&Shape>) -> Values {
    plain(shape.into_iter().flat_map(Shape::choices).map(String::as_str))
}

fn plain<'a>(names: impl IntoIterator<Item = &'a str>) -> Values {
    names.into_iter().map(|name| (name.to_owned(), String::new())).collect()
}
