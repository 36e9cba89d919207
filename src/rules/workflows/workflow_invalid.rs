use crate::host::Fault;
use crate::rules::prelude::*;

declare_rule! {
    id: "workflow-invalid",
    group: Workflows,
    severity: Error,
    checks: [Context(check)],
}

fn check(context: &Context) -> Vec<Finding> {
    let findings = context.workflows.problems.iter().map(|problem| {
        let is_past_limit = matches!(&problem.fault, Fault::Syntax(error) if error.is_limit);
        from_problem(&RULE, problem, "this workflow names Claude Code's action, but cannot be read")
            .softened_if(is_past_limit)
    });
    findings.collect()
}
