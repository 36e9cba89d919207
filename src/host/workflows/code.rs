//! Finds where code that is no shell script starts Claude Code. Such a start is named, and not followed.
//!
//! `subprocess.run(["claude", "-p", body])` is one, and so is a call of the Agent SDK.

use crate::host::ACTION;
use crate::source::{Located, Span, paths};

/// A start's first flag comes within so many bytes of the program's name.
const NEAR_BYTES: usize = 200;
const QUOTES: [char; 3] = ['"', '\'', '`'];

/// Where a script of the repository imports the Agent SDK, or starts the program.
pub(super) fn start_in_file(script: &Located) -> Option<Span> {
    // A test of such code holds the same strings, and starts nothing.
    let is_test = paths::name(&script.file.path).split(['_', '.', '-']).any(|part| matches!(part, "test" | "spec"));
    if is_test { sdk_import(script) } else { sdk_import(script).or_else(|| spawn(script)) }
}

/// The same for code in a step. One that only imports the SDK, as a test of an install does, starts nothing.
pub(super) fn start_in(code: &Located) -> Option<Span> {
    let calls_sdk = ACTION.sdk_calls.iter().any(|call| code.text.contains(call));
    if calls_sdk { sdk_import(code).or_else(|| spawn(code)) } else { spawn(code) }
}

fn sdk_import(code: &Located) -> Option<Span> {
    let (at, mark) = ACTION.sdk_marks.iter().find_map(|mark| Some((code.text.find(mark)?, mark)))?;
    Some(code.slice(at..at + mark.len()).span())
}

/// A string that starts with the program's name and is soon followed by a flag that starts a session, or a string that
/// is one of Claude Code's own flags.
fn spawn(code: &Located) -> Option<Span> {
    let text = &code.text;
    let is_code = |at: usize| {
        let near = &text[text.floor_char_boundary(at.saturating_sub(NEAR_BYTES))..at];
        let before = near.rsplit('\n').next().unwrap_or_default().trim_start();
        // Elsewhere a backtick marks code in prose.
        let opens_string = ["\"", "'", "(`", "$`", "= `"].iter().any(|quote| before.ends_with(quote));
        opens_string && !before.starts_with(['#', '*']) && !before.starts_with("//")
    };
    let starts_session = |at: usize| {
        let rest = &text[at + ACTION.program.len()..text.floor_char_boundary(at + NEAR_BYTES)];
        let mut words = rest.split(|character: char| character.is_whitespace() || QUOTES.contains(&character));
        rest.starts_with([' ', '"', '\'', '`']) && words.any(|word| ACTION.starts_session(word))
    };
    let by_name = text.match_indices(ACTION.program).filter(|(at, _)| is_code(*at) && starts_session(*at));
    let by_flag = ACTION.own_flags.iter().flat_map(|flag| text.match_indices(flag)).filter(|(at, _)| is_code(*at));
    by_name.chain(by_flag).next().map(|(at, word)| code.slice(at..at + word.len()).span())
}
