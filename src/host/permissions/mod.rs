//! Permission rules and modes. [`Actor::decide`] gives the verdict on a call, with the lines that decide it.
//! Where Claude Code's verdict is in doubt, the looser one is given.

mod actor;
pub mod auto;
mod bounds;
mod call;
mod decide;
mod decision;
mod dropped;
mod files;
mod guarding;
pub mod language;
mod near_miss;
mod pattern;
mod place;
mod powershell;
mod redundancy;
mod rule;
mod rule_index;
mod rule_set;
mod shell;

pub use actor::{Actor, Launches, Mode, Terms};
pub use bounds::{Bounds, Extent, Parts, Roles};
pub use call::{Call, CallError, host_of};
pub use decision::{Decision, Ground, Reason, Verdict};
pub use guarding::{Obstacle, Refusal, refusal, skill_refusal};
pub use near_miss::Miss;
pub use pattern::{CommandPattern, PathPattern};
pub use place::Place;
pub use redundancy::{Redundancy, redundant_rules};
pub use rule::{Access, Flaw, List, PermissionRule, Target};
pub use rule_set::RuleSet;
pub use shell::{Invocation, is_read_only};
