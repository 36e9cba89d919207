use crate::rules::prelude::*;

declare_rule! {
    id: "team-state-invalid",
    group: Teams,
    severity: Warning,
    checks: [Workspace(check)],
}

fn check(workspace: &Workspace) -> Vec<Finding> {
    let state = &workspace.teams;
    let teams = state.teams.iter().flat_map(|team| {
        team.problems.iter().map(|problem| (problem, format!("the team {} is damaged", code(&team.name))))
    });
    let tasks = state.task_lists.iter().flat_map(|list| {
        list.problems.iter().map(|problem| (problem, format!("a task of {} is damaged", code(&list.name))))
    });
    let help = "if the team is running, the file may be half written; otherwise delete the team's folder";
    let damaged =
        teams.chain(tasks).map(|(problem, consequence)| from_problem(&RULE, problem, &consequence).help(help));
    let undefined = workspace.undefined_agent_types.iter().map(|kind| {
        Finding::new(
            &RULE,
            &kind.span,
            format!("a teammate has the agent type {}, which no scope defines", code(&kind.value)),
        )
        .help("restore the definition before the teammate is started again")
        .subject(&kind.value)
    });
    damaged.chain(undefined).collect()
}
