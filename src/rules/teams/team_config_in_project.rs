use crate::rules::prelude::*;

declare_rule! {
    id: "team-config-in-project",
    group: Teams,
    severity: Warning,
    checks: [Context(check)],
}

fn check(context: &Context) -> Vec<Finding> {
    let findings = context.team_files.iter().map(|span| {
        Finding::new(&RULE, span, "Claude Code never reads a team from a project's `.claude/teams`")
            .help("define the teammates as agents in `.claude/agents`, and ask the lead for the team")
    });
    findings.collect()
}
