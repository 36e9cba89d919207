//! The binary, end to end. One test program, so that it is linked once.

#![allow(clippy::unwrap_used, clippy::panic, reason = "helpers fail a test as its own body would")]

mod agents;
mod audit;
mod calls;
mod check;
mod config;
mod diff;
mod faults;
mod fixes;
mod formats;
mod gate;
mod gate_generated;
mod generated;
#[cfg(unix)]
mod guard;
mod harden;
mod hostile;
mod layers;
mod lineup;
mod live;
mod outcomes;
mod overview;
mod platforms;
mod policy;
mod prompts;
mod recorded;
mod references;
mod reported;
mod risk;
mod rule_pages;
mod secrets;
mod selection;
mod server;
mod sessions;
mod skills;
mod suggest;
mod teams;
mod workflows;
mod world;
