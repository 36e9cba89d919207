use super::code::HookCode;
use crate::rules::prelude::*;

declare_rule! {
    id: "hook-reason-lost",
    group: Hooks,
    severity: Warning,
    checks: [Context(check), Context(check_advice), Context(check_json)],
}

const PRINTS: [&str; 5] = ["echo ", "printf ", "print(", "console.log(", "puts "];
/// Any of these may put the reason where it belongs.
const ERROR_STREAM: [&str; 9] =
    [">&2", "stderr", "STDERR", "console.error", "console.warn", "logging", "warn ", "source ", "hookSpecificOutput"];

/// Words with which a message asks something of its reader.
const ADVICE: [&str; 11] = [
    "remember",
    "reminder",
    "please",
    "you must",
    "you should",
    "don't forget",
    "do not forget",
    "make sure",
    "consider ",
    "fix the",
    "fix it",
];

/// `echo "$input" | jq` prints to a pipe, and `echo … >> log` to a file.
fn prints(text: &str) -> bool {
    text.split([';', '&']).any(|step| {
        PRINTS.iter().any(|print| {
            step.split_once(print).is_some_and(|(before, rest)| !before.contains("$(") && !rest.contains(['|', '>']))
        })
    })
}

fn check_advice(context: &Context) -> Vec<Finding> {
    let codes = HookCode::all(context, |event| CATALOG.hooks.hide_output.iter().any(|known| known == event));
    let findings =
        codes.filter_map(|code| {
            if !code.is_complete || code.blocks() || code.has_any(&["hookSpecificOutput", "systemMessage", "source "]) {
                return None;
            }
            let is_advice = |text: &str| ADVICE.iter().any(|word| text.contains(word)) && !text.contains("install");
            let is_said = |text: &str| prints(&text.replace(">&2", "")) || text.contains("console.error(");
            let position = |is_it: &dyn Fn(&str) -> bool| code.lines.iter().position(|line| is_it(line.text));
            let (at, part, label) = match position(&|text| text.contains("additionalContext")) {
                Some(at) => {
                    (at, "additionalContext", "this counts only inside `hookSpecificOutput`, beside `hookEventName`")
                }
                None => {
                    let at = position(&|text| is_said(text) && is_advice(&text.to_lowercase()))?;
                    let print = PRINTS.iter().find(|print| code.lines[at].text.contains(**print));
                    (
                        at,
                        print.map_or("console.error", |print| print.trim_end_matches([' ', '('])),
                        "this is passed on only with status 2",
                    )
                }
            };
            let finding = code.finding(&RULE, at, part, "this hook's message never reaches the model", label);
            Some(finding.help(
                "print it to standard error and exit 2, or print JSON with `hookSpecificOutput.additionalContext`",
            ))
        });
    findings.collect()
}

fn check(context: &Context) -> Vec<Finding> {
    let findings = HookCode::all(context, |event| CATALOG.hooks.give_reasons.iter().any(|known| known == event))
        .filter_map(|code| {
            if !code.is_complete || code.has_any(&ERROR_STREAM) || code.has("\"decision\"") {
                return None;
            }
            let (at, exit) = code.exits('2').into_iter().find(|(at, _)| code.leading_up_to(*at).any(prints))?;
            let message = "this hook stops the model, which is not told why";
            let finding = code.finding(&RULE, at, &exit, message, "with status 2, only standard error is passed on");
            Some(finding.help("print the reason to standard error, as with `>&2`"))
        });
    findings.collect()
}

fn check_json(context: &Context) -> Vec<Finding> {
    // Code that looks at the event's name, or that has parts elsewhere, may put its output together in any way.
    let is_plain = |code: &HookCode| {
        code.is_complete
            && !code.has_any(&["hook_event_name", "source ", "require('.", "require(\".", "from './", "from \"./"])
    };
    HookCode::all(context, |_| true).filter(is_plain).filter_map(|code| dropped_json(&code)).collect()
}

fn dropped_json(code: &HookCode) -> Option<Finding> {
    let (event, events) = (code.event, &CATALOG.hooks.events);
    let reads = |key: &str| events.get(event).is_some_and(|known| known.prints.iter().any(|read| read == key));
    let position = |text: &str| code.lines.iter().position(|line| line.text.contains(text));
    let named: Vec<_> = code
        .lines
        .iter()
        .filter_map(|line| line.text.split_once("hookEventName"))
        .map(|(_, rest)| rest.trim_start_matches(['"', '\'', '\\', ':', '=', ' ']))
        .collect();
    let other_event = |rest: &&str| {
        events.keys().filter(|name| rest.starts_with(*name)).max_by_key(|name| name.len()).filter(|name| *name != event)
    };
    let (part, label, help) = match position("hookSpecificOutput") {
        // `hook-cannot-block` tells of a refusal that is lost.
        _ if code.has("permissionDecision") && named.is_empty() && code.has("deny") => return None,
        Some(_) if named.is_empty() => (
            "hookSpecificOutput",
            "this needs `hookEventName`",
            format!("add `\"hookEventName\": \"{event}\"` inside it"),
        ),
        Some(_) if named.iter().all(|rest| other_event(rest).is_some()) => {
            ("hookEventName", "this names another event", format!("write `{event}`"))
        }
        Some(_)
            if named.len() == 1
                && named[0].starts_with(event)
                && code.has("additionalContext")
                && !reads("additionalContext") =>
        {
            (
                "additionalContext",
                "this event gives the model no context",
                "print it in a `SessionStart` or a `UserPromptSubmit` hook".to_owned(),
            )
        }
        Some(_)
            if named.len() == 1
                && named[0].starts_with(event)
                && code.has("permissionDecision")
                && !reads("permissionDecision") =>
        {
            let help = match reads("decision") {
                true => "print `\"decision\": {\"behavior\": …}` in its place",
                false => "decide on a call in a `PreToolUse` hook",
            };
            ("permissionDecision", "this event does not read this key", help.to_owned())
        }
        None if code.has("additionalContext")
            && reads("additionalContext")
            && !CATALOG.hooks.hide_output.iter().any(|known| known == event) =>
        {
            (
                "additionalContext",
                "this counts only inside `hookSpecificOutput`",
                format!(
                    "print `{{\"hookSpecificOutput\": {{\"hookEventName\": \"{event}\", \"additionalContext\": …}}}}`"
                ),
            )
        }
        _ => return None,
    };
    Some(
        code.finding(&RULE, position(part)?, part, "Claude Code drops the JSON that this hook prints", label)
            .help(help),
    )
}
