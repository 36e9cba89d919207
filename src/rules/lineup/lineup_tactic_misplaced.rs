use crate::rules::prelude::*;

declare_rule! {
    id: "lineup-tactic-misplaced",
    group: Lineup,
    severity: Warning,
    checks: [Context(check)],
}

fn check(context: &Context) -> Vec<Finding> {
    let findings = context.tactics.misplaced.iter().map(|span| {
        Finding::new(&RULE, span, "Lineup does not find this tactic")
            .help(format!("move it to {}", code(&format!(".lineup/tactics/{}.yaml", paths::stem(span.path())))))
    });
    findings.collect()
}
