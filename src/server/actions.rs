//! Quick fixes, and "suppress this".

use lsp_types::{CodeAction, CodeActionKind, WorkspaceEdit};

use super::convert;
use super::state::State;
use crate::finding::{Edit, Finding};
use crate::host::frontmatter::Frontmatter;
use crate::source::{Span, paths};

pub fn answer(state: &State, span: &Span) -> Vec<CodeAction> {
    let file = &span.file;
    let lines = file.line_around(span.range.start).start..file.line_around(span.range.end).end;
    let is_here = |finding: &&Finding| finding.span.range.start <= lines.end && lines.start <= finding.span.range.end;
    let findings: Vec<_> = state.findings.get(span.path()).into_iter().flatten().filter(is_here).collect();
    let action = |finding: &Finding, title: String, edits: &[Edit], is_preferred: bool| {
        let edits: Vec<_> = edits.iter().map(|edit| convert::text_edit(file, edit)).collect();
        CodeAction {
            title,
            kind: Some(CodeActionKind::QUICKFIX),
            diagnostics: Some(vec![convert::diagnostic(finding, |path| state.uri_of(path))]),
            is_preferred: Some(is_preferred),
            edit: state.uri_of(span.path()).map(|uri| WorkspaceEdit::new([(uri, edits)].into())),
            ..CodeAction::default()
        }
    };
    let fixes = findings.iter().filter_map(|finding| {
        let fix = finding.fix.as_ref()?;
        Some(action(
            finding,
            format!("Fix: {}{}", fix.message, if fix.is_safe() { "" } else { " (changes the agent)" }),
            &fix.edits,
            true,
        ))
    });
    let frontmatter = Frontmatter::read(file, &crate::host::CATALOG.agent_fields);
    let suppressions = findings.iter().filter_map(|finding| {
        let (extent, edit) = suppression(finding, &frontmatter)?;
        Some(action(finding, format!("Suppress {} for this {extent}", finding.rule.id), &[edit], false))
    });
    fixes.chain(suppressions).collect()
}

/// Always a line of its own: Claude Code's repair can turn a trailing comment into part of a value.
fn suppression(finding: &Finding, frontmatter: &Frontmatter) -> Option<(&'static str, Edit)> {
    let (file, start) = (&finding.span.file, finding.span.range.start);
    if finding.is_binding || paths::extension(&file.path) != "md" || frontmatter.range.is_empty() {
        return None;
    }
    let keys = frontmatter.root.entries().iter().map(|entry| entry.key_range.start);
    let (extent, verb, at) = match keys.filter(|key| *key <= start && start < frontmatter.prompt_start).max() {
        Some(key) => ("field", "ignore", file.line_around(key).start),
        None => ("file", "ignore-file", frontmatter.range.start),
    };
    Some((extent, Edit::new(at..at, format!("# lineup-lint: {verb}[{}]{}", finding.rule.id, file.line_end()))))
}
