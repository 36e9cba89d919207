use super::code::HookCode;
use crate::host::hooks::guard;
use crate::rules::prelude::*;

declare_rule! {
    id: "hook-cannot-block",
    group: Hooks,
    severity: Warning,
    checks: [Context(check), Context(check_stops)],
}

/// Words of a message that goes with refusing a call.
const REFUSALS: [&str; 9] =
    ["block", "denied", "deny", "not allowed", "forbidden", "refus", "prohibited", "rejected", "must not"];
/// Words of a message that sends the model back to work.
const NOT_YET: [&str; 14] = [
    "block",
    "you must",
    "before stop",
    "before finish",
    "before you",
    "before complet",
    "keep working",
    "not done",
    "not finished",
    "cannot stop",
    "do not stop",
    "fix ",
    "tests fail",
    "failing",
];
/// Words of a message that reports the hook's own trouble.
const FAILURES: [&str; 5] = ["not found", "not installed", "is missing", "is required", "cannot find"];
const RIGHT_JSON: &str = "print `{\"hookSpecificOutput\": {\"hookEventName\": \"PreToolUse\", \"permissionDecision\": \"deny\"}}`, or exit 2";

fn check(context: &Context) -> Vec<Finding> {
    HookCode::all(context, |event| event == guard::EVENT).filter_map(|code| finding(&code)).collect()
}

fn check_stops(context: &Context) -> Vec<Finding> {
    let codes = HookCode::all(context, |event| CATALOG.hooks.hold_back_stop.iter().any(|known| known == event));
    let message = "this hook is meant to keep the model at work, but the model stops";
    codes
        .filter(|code| code.is_complete && code.handler.background.is_none() && !code.blocks())
        .filter_map(|code| wrong_status(&code, &NOT_YET, message))
        .collect()
}

fn finding(code: &HookCode) -> Option<Finding> {
    let message = "this hook is meant to block a call, but the call goes ahead";
    let compact: Vec<_> =
        code.lines.iter().map(|line| line.text.replace([' ', '"', '\'', '\\'], "").to_lowercase()).collect();
    let position = |text: &str| compact.iter().position(|line| line.contains(text));
    let exits = code.exits('2');
    let prints_verdict =
        (code.has("permissionDecision") && code.has("hookEventName")) || position("decision:block").is_some();
    if let Some(background) = code.handler.background.as_ref()
        && (!exits.is_empty() || (prints_verdict && code.has_any(&["deny", "block"])))
    {
        return Some(
            Finding::new(&RULE, background, message).label("Claude Code does not wait for it").help("remove it"),
        );
    }
    let swallowed = ["|| true", "|| exit 0"].into_iter().find(|tail| code.command.value.trim_end().ends_with(tail));
    if let Some(tail) = swallowed
        && !prints_verdict
        && exits.iter().any(|(at, _)| code.lines[*at].script.is_some())
    {
        return Some(code.finding(&RULE, 0, tail, message, "this throws away the script's exit 2").help("remove it"));
    }
    if exits.is_empty()
        && let Some((at, word)) = unknown_verdict(code)
    {
        let label = "`permissionDecision` takes `deny`, `ask` or `allow`";
        return Some(code.finding(&RULE, at, word, message, label).help("write `deny`"));
    }
    if !exits.is_empty() || prints_verdict || !code.is_complete || position("continue:false").is_some() {
        return None;
    }
    let wrong_json = [
        (
            "permissiondecision:deny",
            "permissionDecision",
            "this counts only inside `hookSpecificOutput`, beside `hookEventName`",
        ),
        ("decision:deny", "deny", "`decision` takes `block`, not `deny`"),
        ("block:true", "block", "Claude Code reads no such key"),
    ];
    if let Some((at, part, label)) =
        wrong_json.into_iter().find_map(|(text, part, label)| Some((position(text)?, part, label)))
    {
        return Some(code.finding(&RULE, at, part, message, label).help(RIGHT_JSON));
    }
    if code.handler.blocks_on_failure { None } else { wrong_status(code, &REFUSALS, message) }
}

/// A word in quotes after `permissionDecision` that reads as a refusal, and that Claude Code does not know.
fn unknown_verdict<'a>(code: &HookCode<'a>) -> Option<(usize, &'a str)> {
    code.lines.iter().enumerate().find_map(|(at, line)| {
        let after_key = line.text.split_once("permissionDecision")?.1.trim_start_matches(['"', '\'', '\\', ' ']);
        let value = after_key.strip_prefix(':')?.trim_start_matches([' ', '\\']).strip_prefix(['"', '\''])?;
        let word = value.split(|letter: char| !letter.is_ascii_alphabetic()).next()?;
        let lower = word.to_lowercase();
        (word != "deny" && (lower == "reject" || REFUSALS.iter().any(|refusal| lower.starts_with(refusal))))
            .then_some((at, word))
    })
}

/// An `exit 1` that follows one of `words`.
fn wrong_status(code: &HookCode, words: &[&str], message: &str) -> Option<Finding> {
    let is_refusal = |at: usize| {
        let has_word = |text: &str| !text.contains("non-block") && words.iter().any(|word| text.contains(word));
        // A command of one line has no other reason to choose its status, unless it says that something is missing.
        let is_failure = FAILURES.iter().any(|words| code.lines[at].text.to_lowercase().contains(words));
        (code.lines[at].script.is_none() && !is_failure)
            || code.leading_up_to(at).any(|text| has_word(&text.to_lowercase()))
    };
    let (at, exit) = code.exits('1').into_iter().find(|(at, exit)| !exit.starts_with("return") && is_refusal(*at))?;
    Some(
        code.finding(&RULE, at, &exit, message, "only status 2 blocks")
            .help("exit 2, with the reason on standard error"),
    )
}
