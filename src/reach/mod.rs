//! What an actor can bring about with nobody's approval, by any calls at all. Each step of a route is confirmed by
//! `decide`. Nothing is ever run.

mod answer;
mod door;
mod effect;
mod hand;
mod hooks;
mod loading;
mod outcome;
mod remote;
mod respelling;
mod search;
mod shell;
mod team;
#[cfg(test)]
mod tests;

pub use answer::{Cause, Doubt, Level, Reach, Step};
pub use effect::Effect;
pub use outcome::{Outcome, Outcomes};
pub use remote::RemoteCode;
pub use respelling::respellings;
pub use search::Search;
