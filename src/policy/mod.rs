//! Roles, and what exceeds one.

mod excess;
mod reach;
mod role;

pub use excess::{Breach, Excess};
pub use reach::Reach;
pub use role::{Role, RoleTable, file_patterns, name_pattern};
