use crate::rules::prelude::*;

pub fn check(context: &Context) -> Vec<Finding> {
    let findings = context.team_files.iter().map(|span| {
        Finding::new(Rule::TeamConfigInProject, span, "Claude Code never reads a team from a project's `.claude/teams`")
            .help("define the teammates as agents in `.claude/agents`, and ask the lead for the team")
    });
    findings.collect()
}
