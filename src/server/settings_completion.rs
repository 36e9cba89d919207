//! Completion in settings. It scans the text, since JSON is rarely valid while an entry is added.

use lsp_types::{CompletionItem, CompletionItemKind, InsertTextFormat};

use super::state::State;
use super::{completion, convert};
use crate::finding::Edit;
use crate::host::{PERMISSIONS, SETTING_KEYS};
use crate::project::Context;
use crate::source::Span;

pub fn answer(state: &State, span: &Span, has_snippets: bool) -> Option<Vec<CompletionItem>> {
    let cursor = span.range.start;
    let (key, typed) = string_before(span.file.slice(0..cursor))?;
    let is_rule = matches!(key.as_str(), "permissions.allow" | "permissions.ask" | "permissions.deny");
    let word = typed.rsplit(['(', '|']).next()?;
    let item = |label: &str, text: &str, detail: &str| CompletionItem {
        label: label.to_owned(),
        kind: Some(CompletionItemKind::VALUE),
        detail: Some(detail.to_owned()),
        text_edit: Some(convert::text_edit(&span.file, &Edit::new(cursor - word.len()..cursor, text)).into()),
        ..CompletionItem::default()
    };
    state.in_contexts(span.path(), |context| {
        context.settings_files.iter().find(|file| file.path == span.path())?;
        let names = names(&key, is_rule, typed, context);
        let mut items: Vec<_> = names.iter().map(|(name, detail)| item(name, name, detail)).collect();
        if !is_rule || typed.contains('(') {
            return Some(items);
        }
        for (form, meaning) in &PERMISSIONS.rule_forms {
            let label = form.replace(['<', '>'], "");
            items.push(match has_snippets {
                true => CompletionItem {
                    insert_text_format: Some(InsertTextFormat::SNIPPET),
                    ..item(&label, &form.replace('<', "${1:").replace('>', "}"), meaning)
                },
                false => item(&label, &label, meaning),
            });
        }
        Some(items)
    })
}

fn names(key: &str, is_rule: bool, typed: &str, context: &Context) -> completion::Values {
    match (key, typed.split_once('(')) {
        (_, Some(("Agent", _))) if is_rule => completion::agents(context),
        (_, Some(("Skill", _))) if is_rule => completion::skills(context),
        (_, Some(_)) => completion::Values::new(),
        ("agent", None) => completion::agents(context),
        _ if is_rule || (key.contains("ToolUse.") && key.ends_with(".matcher")) => completion::tools(context),
        _ => completion::choices(SETTING_KEYS.shape(key)),
    }
}

/// If `text` ends inside a string that is a value: its key, such as `permissions.deny`, and the string so far.
fn string_before(text: &str) -> Option<(String, &str)> {
    // For each open bracket, the key whose value is being read. A list has none.
    let mut open: Vec<(char, Option<&str>)> = Vec::new();
    let (mut string_start, mut last_string, mut is_escaped) = (None, "", false);
    for (at, character) in text.char_indices() {
        match (string_start, character, open.last_mut()) {
            (Some(_), _, _) if is_escaped || character == '\\' => is_escaped = !is_escaped,
            (Some(start), '"' | '\n', _) => (string_start, last_string) = (None, &text[start..at]),
            (None, '"', _) => string_start = Some(at + 1),
            (None, '{' | '[', _) => open.push((character, None)),
            (None, '}' | ']', _) => _ = open.pop(),
            (None, ':', Some(('{', key))) => *key = Some(last_string),
            (None, ',', Some((_, key))) => *key = None,
            _ => {}
        }
    }
    let keys: Vec<_> = open.iter().filter_map(|(_, key)| *key).collect();
    let is_key = open.last() == Some(&('{', None));
    (!is_key).then_some((keys.join("."), &text[string_start?..]))
}
