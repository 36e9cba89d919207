//! The rules. Each is a pure function from the models to findings, and each group's `check` calls its own.

mod lineup;
mod loading;
mod memory;
mod models;
mod policy;
mod prelude;
mod references;
mod run;
mod scopes;
mod teams;
mod tools;

pub use run::{RuleFilter, check};

use crate::host::{Agent, Definition};
use crate::project::{Context, Workspace};

/// What a rule can be about.
#[derive(Clone, Copy)]
enum Subject<'a> {
    /// Any agent file, even one that does not load.
    File(&'a Definition),
    /// A definition that loads, however wrongly it is read.
    Loaded(&'a Definition, &'a Context<'a>),
    /// One that loads with the fields that its author wrote.
    Agent(&'a Agent<'a>, &'a Context<'a>),
    Context(&'a Context<'a>),
    Workspace(&'a Workspace<'a>),
}
