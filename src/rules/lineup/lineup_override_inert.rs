use crate::lineup::LINEUP;
use crate::rules::prelude::*;

declare_rule! {
    id: "lineup-override-inert",
    group: Lineup,
    severity: Warning,
    checks: [Workspace(check)],
}

fn check(workspace: &Workspace) -> Vec<Finding> {
    let Some(setup) = &workspace.lineup else { return Vec::new() };
    let inert = setup.overrides.iter().filter_map(|changes| {
        let (role, floor) = (changes.role?, changes.model.as_ref()?);
        let lowest = setup.default_models(role).into_iter().min_by_key(|model| LINEUP.rank(model))?;
        (LINEUP.rank(floor.value) <= LINEUP.rank(&lowest)).then(|| {
            Finding::new(
                &RULE,
                &floor.span,
                format!("this changes nothing: Lineup's {} never runs on less than {lowest}", role.name),
            )
            .label("an override is a floor, so it cannot pick a cheaper model")
            .help("remove `model`")
        })
    });
    inert.collect()
}
