//! The team's roles, and suppression comments.

mod exception_unused;
mod expectation_failed;
mod guard_missing;
mod role_exceeded;
mod role_missing;
mod suppression_unused;
