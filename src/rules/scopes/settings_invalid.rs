use crate::rules::prelude::*;

declare_rule! {
    id: "settings-invalid",
    group: Scopes,
    severity: Error,
    checks: [Context(check)],
}

fn check(context: &Context) -> Vec<Finding> {
    let problems = context.settings_files.iter().flat_map(|file| &file.problems);
    let findings = problems.map(|problem| match problem.effect {
        Effect::Fatal => from_problem(&RULE, problem, "Claude Code ignores this whole file, with any deny rules in it"),
        _ => from_problem(&RULE, problem, "this setting does not apply as written"),
    });
    findings.collect()
}
