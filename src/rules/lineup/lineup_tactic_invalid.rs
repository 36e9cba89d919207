use crate::rules::prelude::*;

pub fn check(context: &Context) -> Vec<Finding> {
    let consequence =
        |problem: &Problem| format!("Lineup cannot run the tactic {}", code(&paths::stem(problem.span.path())));
    context
        .tactics
        .problems
        .iter()
        .map(|problem| from_problem(Rule::LineupTacticInvalid, problem, &consequence(problem)))
        .collect()
}
