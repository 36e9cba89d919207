//! The words for facts that several rules and reports speak of.

mod decisions;
mod documents;
pub mod exposures;
mod faults;
mod lineup_faults;
pub mod routes;

/// A fact that can stand in a sentence.
pub trait Worded {
    fn what(&self) -> String;

    /// The way out.
    fn help(&self) -> Option<String> {
        None
    }
}
