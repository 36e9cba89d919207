//! The rules. Each declares itself in its own file, is a pure function from the models to findings, and calls no other.

mod breaches;
mod declare;
mod filter;
mod hooks;
mod lineup;
mod loading;
mod memory;
mod models;
mod permissions;
mod policy;
mod prelude;
mod references;
mod run;
mod scopes;
mod skills;
mod teams;
mod tools;
mod waivers;
pub mod wording;
mod workflows;

pub use declare::{RULES, named};
pub use filter::{Purpose, RuleFilter};
pub use run::{check, check_and_waive};
pub use waivers::Waived;
