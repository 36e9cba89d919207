use crate::rules::prelude::*;

declare_rule! {
    id: "team-size",
    group: Teams,
    severity: Note,
    checks: [Workspace(check)],
}

fn check(workspace: &Workspace) -> Vec<Finding> {
    let advised = CATALOG.teams.advised_size;
    let large = workspace.teams.teams.iter().filter_map(|team| {
        let size = Some(team.teammates().count()).filter(|size| *size > advised)?;
        let message = format!("the team {} has {size} teammates, and at most {advised} are advised", code(&team.name));
        Some(
            Finding::new(&RULE, team.members_key.as_ref()?, message)
                .help("each one costs a context of its own, and adds to the coordination"),
        )
    });
    large.collect()
}
