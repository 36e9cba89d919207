//! The binary, end to end. One test program, so that it is linked once.

#![allow(clippy::unwrap_used, clippy::panic, reason = "helpers fail a test as its own body would")]

mod agents;
mod check;
mod config;
mod diff;
mod fixes;
mod formats;
mod generated;
mod hostile;
mod lineup;
mod live;
mod policy;
mod recorded;
mod references;
mod rule_pages;
mod selection;
mod server;
mod teams;
mod world;
