//! Plugins, the marketplaces that list them, and Claude Code's records of those that are installed.

mod installed;
mod marketplace;
mod plugin;
mod programs;

pub use installed::Installed;
pub use marketplace::Marketplace;
pub use plugin::{Listed, Plugin};
pub use programs::PluginProgram;
