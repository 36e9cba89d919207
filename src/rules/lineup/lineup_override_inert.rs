use crate::lineup::LINEUP;
use crate::rules::prelude::*;

pub fn check(workspace: &Workspace) -> Vec<Finding> {
    let Some(setup) = &workspace.lineup else { return Vec::new() };
    let inert = setup.overrides.iter().filter_map(|own| {
        let (role, floor) = (own.role?, own.model.as_ref()?);
        let lowest = setup.default_models(role).into_iter().min_by_key(|model| LINEUP.rank(model))?;
        (LINEUP.rank(floor.value) <= LINEUP.rank(&lowest)).then(|| {
            Finding::new(
                Rule::LineupOverrideInert,
                &floor.span,
                format!("this changes nothing: Lineup's {} never runs on less than {lowest}", role.name),
            )
            .label("an override is a floor, so it cannot pick a cheaper model")
            .help("remove `model`")
        })
    });
    inert.collect()
}
