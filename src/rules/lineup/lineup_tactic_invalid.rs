use crate::lineup::LineupProblem;
use crate::rules::prelude::*;

declare_rule! {
    id: "lineup-tactic-invalid",
    group: Lineup,
    severity: Error,
    checks: [Context(check)],
}

fn check(context: &Context) -> Vec<Finding> {
    let consequence = |problem: &LineupProblem| {
        let verb = if problem.is_fatal() { "Lineup cannot run" } else { "Lineup's schema rejects" };
        format!("{verb} the tactic {}", code(&paths::stem(problem.span.path())))
    };
    context.tactics.problems.iter().map(|problem| from_problem(&RULE, problem, &consequence(problem))).collect()
}
