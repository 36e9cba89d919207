//! From the name of an agent, a skill or a hook's script to its file.

use std::path::Path;

use lsp_types::{Location, Range};

use super::convert;
use super::state::State;
use crate::host::frontmatter::key_of;
use crate::project::{Context, ScriptState};
use crate::source::Span;

pub fn answer(state: &State, cursor: &Span) -> Option<Location> {
    let path = cursor.path();
    let (name, before) = name_at(cursor);
    let in_own_context = |context: &Context| {
        is_in(context, path).then(|| script_at(context, cursor).or_else(|| named(context, cursor, name, before)))?
    };
    // A plugin's prefix says which agent is meant, wherever it is written.
    let in_other_plugin = |context: &Context| name.contains(':').then(|| named(context, cursor, name, before))?;
    let target = state.in_contexts(path, in_own_context).or_else(|| state.in_contexts(path, in_other_plugin))?;
    let range = if target.range.is_empty() { Range::default() } else { convert::range(&target.file, &target.range) };
    Some(Location::new(state.uri_of(target.path())?, range))
}

fn is_in(context: &Context, path: &Path) -> bool {
    context.documents().any(|document| document.file.path == path)
        || context.settings_files.iter().any(|file| file.path == path)
        || context.plugins.iter().any(|plugin| plugin.files.iter().any(|file| file == path))
}

/// The name around the cursor, and the file's text before it.
fn name_at(cursor: &Span) -> (&str, &str) {
    let is_in_name = |character: char| character.is_alphanumeric() || "-_:.".contains(character);
    let (text, at) = (&cursor.file.text, cursor.range.start);
    let start = text[..at].trim_end_matches(is_in_name).len();
    let end = text.len() - text[at..].trim_start_matches(is_in_name).len();
    let name = text[start..end].trim_end_matches([':', '.']);
    let before = &text[..start];
    match name.strip_prefix("agent-") {
        Some(agent) if before.ends_with('@') => (agent, before),
        _ => (name, before),
    }
}

fn script_at(context: &Context, cursor: &Span) -> Option<Span> {
    let at = cursor.range.start;
    let holds_cursor = |span: &Span| span.path() == cursor.path() && span.range.contains(&at);
    context.hooks().flat_map(|hooks| hooks.handlers()).find_map(|(_, handler)| {
        let word = handler.words().find(|word| holds_cursor(&word.span))?;
        let scripts = context.scripts.of(handler).iter().filter(|found| !matches!(found.state, ScriptState::Missing));
        let nearest = scripts.min_by_key(|found| !holds_cursor(&word.span.narrow(&found.script.written)))?;
        Some(Span::whole(&nearest.script.path))
    })
}

fn named(context: &Context, cursor: &Span, name: &str, before: &str) -> Option<Span> {
    let document = context.documents().find(|document| document.file.path == cursor.path());
    let is_in_frontmatter = document.is_some_and(|document| before.len() < document.frontmatter.prompt_start);
    let field = if is_in_frontmatter { before.lines().rev().find_map(key_of) } else { None };
    let skill = || context.session.skill(name).or_else(|| context.preloaded_skill(name)).map(|skill| &skill.anchor);
    let target = match field == Some("skills") || before.ends_with("Skill(") || before.ends_with('/') {
        true => skill(),
        false => context.session.winner_in_any_spelling(name).map(|agent| &agent.anchor),
    };
    target.filter(|target| target.file.real_path().is_some()).cloned()
}
