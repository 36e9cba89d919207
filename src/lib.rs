//! lineup-lint's public interface is its command line. Each module here imports only from those listed above it.

mod cycles;
mod groups;
mod text;

mod source;

mod syntax;

mod finding;
mod programs;

mod host;

mod capability;

mod privilege;

mod policy;

mod config;
mod lineup;

mod project;

mod compare;
mod rules;

mod audit;

mod fix;

mod guard;
mod suggest;

mod harden;

mod report;

mod analysis;

mod server;

mod cli;

#[cfg(test)]
mod testing;

#[cfg(any(fuzzing, test))]
pub mod fuzzing;

pub use cli::run;
