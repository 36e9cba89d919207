//! Roles: the most that a team lets an actor hold.

mod breaches;
mod ceiling;
mod expectation;
mod role;
mod starter;

pub use expectation::Expected;
pub use expectation::{Expectation, ExpectationTable};
pub use role::{Role, RoleTable, file_patterns, name_pattern};
pub use starter::Starter;
