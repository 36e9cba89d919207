//! What an actor can bring about with nobody's approval, by any calls at all. Nothing is ever run.
//!
//! The answer has two parts. The [`Bound`] is an upper limit: it holds every [`Cause`] that may give an effect, and
//! assumes the worst of whatever is not understood. An effect with no cause is `closed`, and only the bound can say so.
//! For an effect with a cause, `route/` looks for calls that `decide` confirms. With them it is `open`, else `unknown`.
//!
//! For example, with `Edit(**)` and `Bash(make test)` allowed, the bound has a cause of any code: `make test` loads
//! project files, and the edit rule can change them. The route is to write the Makefile, and then run `make test`.

mod allowance;
mod analyzer;
mod answer;
mod approval;
mod bound;
mod coverage;
mod delegation;
mod effect;
mod exposure;
mod outcome;
#[cfg(test)]
mod properties;
mod route;
mod selection;
mod shell;
#[cfg(test)]
mod tests;
mod tool;

pub use analyzer::Analyzer;
pub use answer::{Doubt, Level, Reach, Step, Uncertainty};
pub use bound::{Bound, Cause};
pub use effect::{Effect, Goal};
pub use exposure::{Exposure, Hazard};
pub use outcome::{Outcome, Outcomes};
pub use route::{respellings, running_line};
