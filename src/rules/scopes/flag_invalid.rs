use crate::rules::prelude::*;

declare_rule! {
    id: "flag-invalid",
    group: Scopes,
    severity: Error,
    checks: [Workspace(check)],
}

fn check(workspace: &Workspace) -> Vec<Finding> {
    let problems = workspace.flag.iter().flat_map(|flag| &flag.problems);
    problems.map(|problem| from_problem(&RULE, problem, "Claude Code does not start with this `--agents`")).collect()
}
