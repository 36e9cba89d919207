use super::code::Code;
use crate::rules::prelude::*;

declare_rule! {
    id: "hook-reason-lost",
    group: Hooks,
    severity: Warning,
    checks: [Context(check)],
}

const PRINTS: [&str; 5] = ["echo ", "printf ", "print(", "console.log(", "puts "];
/// Any of these may put the reason where it belongs.
const ERROR_STREAM: [&str; 9] =
    [">&2", "stderr", "STDERR", "console.error", "console.warn", "logging", "warn ", "source ", "hookSpecificOutput"];

fn check(context: &Context) -> Vec<Finding> {
    let findings = Code::all(context, |event| CATALOG.hooks.give_reasons.iter().any(|known| known == event))
        .filter_map(|code| {
            if !code.is_complete || code.has_any(&ERROR_STREAM) || code.has("\"decision\"") {
                return None;
            }
            // `echo "$input" | jq` prints to a pipe, and `echo … >> log` to a file.
            let prints = |text: &str| {
                text.split([';', '&']).any(|step| {
                    PRINTS.iter().any(|print| {
                        step.split_once(print)
                            .is_some_and(|(before, rest)| !before.contains("$(") && !rest.contains(['|', '>']))
                    })
                })
            };
            let (at, exit) = code.exits('2').into_iter().find(|(at, _)| code.leading_up_to(*at).any(prints))?;
            let message = "this hook stops the model, which is not told why";
            let finding = code.finding(&RULE, at, &exit, message, "with status 2, only standard error is passed on");
            Some(finding.help("print the reason to standard error, as with `>&2`"))
        });
    findings.collect()
}
