//! Roles: the most that a team lets an actor hold.

mod ceiling;
mod role;
mod starter;

pub use role::{Role, RoleTable, file_patterns, name_pattern};
pub use starter::Starter;
