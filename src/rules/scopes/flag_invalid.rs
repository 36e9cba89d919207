use crate::rules::prelude::*;

pub fn check(workspace: &Workspace) -> Vec<Finding> {
    let problems = workspace.flag.iter().flat_map(|flag| &flag.problems);
    problems
        .map(|problem| from_problem(Rule::FlagInvalid, problem, "Claude Code does not start with this `--agents`"))
        .collect()
}
