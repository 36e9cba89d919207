//! The model that an agent runs on.

mod declared;
mod model_invalid;
mod model_not_allowed;
mod model_overridden;
mod model_retired;
mod model_unknown;
