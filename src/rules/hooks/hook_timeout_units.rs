use crate::rules::prelude::*;

declare_rule! {
    id: "hook-timeout-units",
    group: Hooks,
    severity: Note,
    checks: [Context(check)],
}

fn check(context: &Context) -> Vec<Finding> {
    let timeouts =
        context.hooks().flat_map(|hooks| hooks.handlers()).filter_map(|(_, handler)| handler.timeout.as_ref());
    // Someone who means a long wait writes whole minutes, such as 1800, and not thousands.
    let findings = timeouts.filter(|timeout| timeout.value % 1000.0 == 0.0).map(|timeout| {
        let (minutes, seconds) = ((timeout.value / 60.0).round(), (timeout.value / 1000.0).to_string());
        Finding::new(&RULE, &timeout.span, format!("this hook may hold the session up for {minutes} minutes"))
            .label("`timeout` is in seconds")
            .help(format!("write {seconds}"))
            .subject(timeout.value.to_string())
            .fix(replacing(&timeout.span, &seconds))
    });
    findings.collect()
}
