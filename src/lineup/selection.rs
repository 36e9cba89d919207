//! The model that Lineup's orchestrator picks for a role.

use super::{LINEUP, LineupRole};
use crate::host::{Definition, model_name};

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Complexity {
    Simple,
    Moderate,
    Complex,
}

impl Complexity {
    pub fn pick<T>(self, [simple, moderate, complex]: [T; 3]) -> T {
        match self {
            Self::Simple => simple,
            Self::Moderate => moderate,
            Self::Complex => complex,
        }
    }
}

/// An override is a floor: the dearer of it and the role's own choice runs.
pub(super) fn models(role: &LineupRole, definition: Option<&Definition>, floor: Option<&str>) -> [String; 3] {
    let declared = || match definition {
        Some(definition) => {
            model_name::resolve(definition.model.as_ref().map_or(model_name::INHERIT, |model| &model.value))
        }
        None => role.usual_model.clone().unwrap_or_default(),
    };
    let chosen = role.models.clone().unwrap_or_else(|| std::array::from_fn(|_| declared()));
    chosen.map(|model| {
        let is_above_the_scale = LINEUP.rank(&model).is_none() && model_name::family(&model).is_some();
        floor
            .filter(|floor| !is_above_the_scale && LINEUP.rank(floor) > LINEUP.rank(&model))
            .map_or(model, str::to_owned)
    })
}
