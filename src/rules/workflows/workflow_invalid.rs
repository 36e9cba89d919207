use crate::host::Fault;
use crate::rules::prelude::*;

declare_rule! {
    id: "workflow-invalid",
    group: Workflows,
    severity: Error,
    checks: [Context(check), Context(check_tokens)],
}

fn check(context: &Context) -> Vec<Finding> {
    let findings = context.workflows.problems.iter().map(|problem| {
        let is_past_limit = matches!(&problem.fault, Fault::Syntax(error) if error.is_limit);
        let is_unread = matches!(problem.fault, Fault::Unreadable(_));
        from_problem(&RULE, problem, "this workflow may start Claude Code, but cannot be read")
            .softened_if(is_past_limit || is_unread)
    });
    findings.collect()
}

fn check_tokens(context: &Context) -> Vec<Finding> {
    let findings = context.workflows.runs.iter().filter_map(|run| {
        let id = run.session.launch.id.to_string();
        let message =
            format!("the action fails before Claude Code starts in {}, because it cannot get a token", code(&id));
        let finding =
            Finding::new(&RULE, run.step.lacks_token.as_ref()?, message).label("the job lacks `id-token: write`");
        Some(
            finding
                .help("add `id-token: write` to the job's `permissions`, or pass `github_token`")
                .subject(id)
                .softened_if(true),
        )
    });
    findings.collect()
}
