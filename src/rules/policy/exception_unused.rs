use crate::config::Exception;
use crate::rules::prelude::*;

declare_rule! {
    id: "exception-unused",
    group: Policy,
    severity: Warning,
    checks: [Exception(check)],
}

fn check(exception: &Exception) -> Option<Finding> {
    let rule = code(exception.rule.id);
    let (message, help) = match exception.expired_on {
        _ if exception.is_overruled => (
            format!("this exception waives nothing, because a policy that this file extends sets {rule}"),
            "ask the owners of that policy to add it there",
        ),
        Some(day) => (
            format!("this exception for {rule} expired after {day}"),
            "mend what it waived, or review it and give it a new date",
        ),
        None => (
            format!("this exception waives nothing: {rule} finds nothing that it matches"),
            "remove it, or correct its `files` and its `subject`",
        ),
    };
    Some(Finding::new(&RULE, &exception.span, message).help(help).subject(exception.rule.id))
}
