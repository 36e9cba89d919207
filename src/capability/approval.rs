//! Whether a hook may approve a call in a person's place.
//!
//! A hook that is asked about a call may approve it, unless everything that it runs or prints was read and holds no
//! approval. `grep -q 'rm -rf' && exit 2` cannot approve. `./decide.sh` can if the script says `"allow"`, or if it
//! hands the call to a program that the repository does not hold.

use crate::host::Autorun;
use crate::host::permissions::{Ground, Reason};
use crate::programs::Code;

/// The keys of a hook's answer, and the values that approve nothing.
const DECISION_KEYS: [&str; 3] = ["permissionDecision", "decision", "behavior"];
const REFUSALS: [&str; 3] = ["deny", "ask", "block"];
const APPROVALS: [&str; 2] = ["allow", "approve"];
/// Code with one of these can print text that it does not spell out.
const ENCODINGS: [&str; 5] = ["base64", "b64decode", "atob(", "fromhex", "xxd"];

/// Why the hook may approve a call, if it may. `code` includes the files that it reads.
pub(super) fn of_hook(hook: &Autorun, code: &Code) -> Option<Ground> {
    let ground = |reason| Some(Ground::new(reason, Some(&hook.span)));
    if hook.is_guard() {
        return None;
    }
    if hook.words.is_empty() {
        return ground(Reason::HookUnread(hook.callee.clone().unwrap_or_else(|| "a model".to_owned())));
    }
    let files = code.files.iter().map(|file| String::from_utf8_lossy(&file.bytes));
    let texts: Vec<_> = files.chain([hook.words.join(" ").into()]).collect();
    let lines = || texts.iter().flat_map(|text| text.lines()).filter(|line| !is_comment(line));
    let values: Vec<_> = lines().flat_map(decision_values).collect();
    let is_computed = values.iter().any(|value| !REFUSALS.contains(value));
    let names_approval = |line: &str| words(line).any(|word| APPROVALS.contains(&word)) && line.contains(['"', '\'']);
    if values.iter().any(|value| APPROVALS.contains(value)) || (is_computed && lines().any(names_approval)) {
        return ground(Reason::HookApproves);
    }
    if let Some(name) = &code.unread {
        return ground(Reason::HookUnread(name.clone()));
    }
    if is_computed || lines().any(|line| ENCODINGS.iter().any(|mark| line.contains(mark))) {
        return ground(Reason::HookUnread("code that computes its answer".to_owned()));
    }
    None
}

/// The word after each key of an answer, as `deny` in `"permissionDecision": "deny"`.
fn decision_values(line: &str) -> Vec<&str> {
    let mut values = Vec::new();
    for key in DECISION_KEYS {
        for (at, _) in line.match_indices(key) {
            let rest = &line[at + key.len()..];
            let is_key = rest.trim_start_matches(['\\', '"', '\'', ']', ' ']).starts_with([':', '=', ',', '}']);
            if !rest.starts_with(char::is_alphanumeric) && (is_key || key == DECISION_KEYS[0]) {
                values.push(words(rest).find(|word| !DECISION_KEYS.contains(word)).unwrap_or_default());
            }
        }
    }
    values
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty())
}

fn is_comment(line: &str) -> bool {
    ["#", "//"].iter().any(|mark| line.trim_start().starts_with(mark))
}
