//! Quick fixes, ways to silence a finding, and its explanation.

use std::path::{Path, PathBuf};

use lsp_types::{CodeAction, CodeActionKind, Command, Range, TextEdit, WorkspaceEdit};
use serde_json::json;

use super::commands;
use super::convert;
use super::state::State;
use crate::config::FILE_NAME;
use crate::finding::{Edit, Finding};
use crate::host::frontmatter::Frontmatter;
use crate::source::{Sources, Span, paths};

pub fn answer(state: &State, span: &Span, can_create_files: bool) -> Vec<CodeAction> {
    let file = &span.file;
    let lines = file.line_around(span.range.start).start..file.line_around(span.range.end).end;
    let is_here = |finding: &&Finding| finding.span.range.start <= lines.end && lines.start <= finding.span.range.end;
    let mut findings: Vec<_> = state.findings.get(span.path()).into_iter().flatten().filter(is_here).collect();
    let distance = |finding: &Finding| {
        let range = &finding.span.range;
        (range.start.saturating_sub(span.range.end) + span.range.start.saturating_sub(range.end), range.len())
    };
    findings.sort_by_key(|finding| distance(finding));

    let action = |finding: &Finding, title: String| CodeAction {
        title,
        kind: Some(CodeActionKind::QUICKFIX),
        diagnostics: Some(vec![convert::diagnostic(finding, |path| state.uri_of(path))]),
        is_preferred: Some(false),
        ..CodeAction::default()
    };
    let editing = |finding: &Finding, title: String, edits: &[Edit]| {
        let edits = edits.iter().map(|edit| convert::text_edit(file, edit)).collect();
        let edit = state.uri_of(span.path()).map(|uri| WorkspaceEdit::new([(uri, edits)].into()));
        CodeAction { edit, ..action(finding, title) }
    };
    let running = |finding: &Finding, command: Command| CodeAction {
        command: Some(command.clone()),
        ..action(finding, command.title)
    };

    let fixes = findings.iter().filter_map(|finding| {
        let fix = finding.fix.as_ref()?;
        let caution = if fix.is_safe() { String::new() } else { format!(" (changes the {})", kind_of(state, span)) };
        Some(editing(finding, format!("Fix: {}{caution}", fix.message), &fix.edits))
    });
    let mut all: Vec<_> = fixes.collect();
    all.iter_mut().take(1).for_each(|nearest| nearest.is_preferred = Some(true));
    let frontmatter = Frontmatter::read(file, &crate::host::CATALOG.agent_fields);
    all.extend(findings.iter().filter(|finding| !finding.is_binding).map(|finding| {
        match suppression(finding, &frontmatter) {
            Some((extent, edit)) => {
                editing(finding, format!("Suppress {} for this {extent}", finding.rule.id), &[edit])
            }
            None => {
                let (path, text) = exception_for(finding, state);
                match appending(&path, &text, state, can_create_files) {
                    Some(edit) => CodeAction {
                        edit: Some(edit),
                        ..action(finding, format!("Add an exception for {} to {FILE_NAME}", finding.rule.id))
                    },
                    None => running(finding, commands::silencing(finding.rule, &text)),
                }
            }
        }
    }));
    all.extend(findings.iter().map(|finding| running(finding, commands::explaining(finding.rule))));

    let mut actions = Vec::<CodeAction>::new();
    for action in all {
        if !actions.iter().any(|earlier| earlier.title == action.title && earlier.edit == action.edit) {
            actions.push(action);
        }
    }
    actions
}

fn kind_of(state: &State, span: &Span) -> String {
    let kind = state.in_contexts(span.path(), |context| {
        match context.documents().find(|document| document.file.path == span.path()) {
            Some(document) => Some(document.kind.to_string()),
            None => context.settings_files.iter().any(|file| file.path == span.path()).then(|| "settings".to_owned()),
        }
    });
    kind.unwrap_or_else(|| "configuration".to_owned())
}

/// The configuration's path, and the `[[exception]]` that waives a finding there. A new configuration goes at the
/// repository's root.
fn exception_for(finding: &Finding, state: &State) -> (PathBuf, String) {
    let configured = state.in_contexts(finding.path(), |context| context.config().root().map(ToOwned::to_owned));
    let root = configured.as_deref().or_else(|| paths::repository_root(finding.path())).unwrap_or(state.cwd());
    let file = toml::Value::from(glob::Pattern::escape(&paths::display(root, finding.path())));
    let subject = match &finding.subjects[..] {
        [only] => format!("subject = {}\n", toml::Value::from(only.as_str())),
        _ => String::new(),
    };
    let text = format!(
        "[[exception]]\nrule = \"{}\"\nfiles = [{file}]\n{subject}reason = \"TODO: say why\"\n",
        finding.rule.id
    );
    (state.named_config().map_or_else(|| root.join(FILE_NAME), ToOwned::to_owned), text)
}

/// `None` if the file has to be created, and the client cannot do that.
fn appending(path: &Path, text: &str, state: &State, can_create_files: bool) -> Option<WorkspaceEdit> {
    let uri = state.uri_of(path)?;
    if let Some(file) = state.document(&uri).or_else(|| Sources::default().read(path).ok()) {
        let (end, gap) = (
            file.text.len(),
            if file.text.is_empty() {
                ""
            } else if file.text.ends_with('\n') {
                "\n"
            } else {
                "\n\n"
            },
        );
        let edit = Edit::new(end..end, format!("{gap}{text}").replace('\n', file.line_end()));
        return Some(WorkspaceEdit::new([(uri, vec![convert::text_edit(&file, &edit)])].into()));
    }
    if !can_create_files {
        return None;
    }
    let edit = json!({"textDocument": {"uri": uri, "version": null}, "edits": [TextEdit::new(Range::default(), text.to_owned())]});
    serde_json::from_value(json!({"documentChanges": [{"kind": "create", "uri": uri}, edit]})).ok()
}

/// Always a line of its own: Claude Code's repair can turn a trailing comment into part of a value.
fn suppression(finding: &Finding, frontmatter: &Frontmatter) -> Option<(&'static str, Edit)> {
    let (file, start) = (&finding.span.file, finding.span.range.start);
    if paths::extension(&file.path) != "md" || frontmatter.range.is_empty() {
        return None;
    }
    let keys = frontmatter.root.entries().iter().map(|entry| entry.key_range.start);
    let (extent, verb, at) = match keys.filter(|key| *key <= start && start < frontmatter.prompt_start).max() {
        Some(key) => ("field", "ignore", file.line_around(key).start),
        None => ("file", "ignore-file", frontmatter.range.start),
    };
    Some((extent, Edit::new(at..at, format!("# lineup-lint: {verb}[{}]{}", finding.rule.id, file.line_end()))))
}
