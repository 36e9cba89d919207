//! Roles, and what exceeds one.

mod excess;
mod reach;
mod role;
mod starter;

pub use excess::{Breach, Excess};
pub use reach::Reach;
pub use role::{Role, RoleTable, file_patterns, name_pattern};
pub use starter::Starter;
