//! The team's roles, and suppression comments.

mod role_exceeded;
mod role_missing;
mod suppression_unused;
