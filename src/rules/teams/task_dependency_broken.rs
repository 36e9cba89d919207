use crate::host::teams::{BrokenDependency, TaskList};
use crate::rules::prelude::*;

declare_rule! {
    id: "task-dependency-broken",
    group: Teams,
    severity: Warning,
    checks: [Workspace(check)],
}

fn check(workspace: &Workspace) -> Vec<Finding> {
    let broken = workspace.teams.task_lists.iter().flat_map(TaskList::broken_dependencies);
    let findings = broken.map(|BrokenDependency { task, blocker, span, cycle_length }| {
        let cause = cycle_length
            .map_or("which does not exist".to_owned(), |length| format!("in a cycle of {}", count(length, "task")));
        Finding::new(&RULE, span, format!("task {} waits for task {}, {cause}", code(task), code(blocker)))
            .help("ask the lead to remove the dependency")
            .subjects([task, blocker])
    });
    findings.collect()
}
