//! Compares two states of a repository, and says what was gained and lost between them.
//!
//! A change widens if a verdict loosened, a bound grew, something new runs by itself, or the policy loosened. For example,
//! a new `Bash(uvx *)` rule turns `uvx x` from ask to allow, and it is also a new cause of any code, so it ranks high.

mod acceptance;
mod actors;
mod baseline;
mod change;
#[cfg(test)]
mod exhaustive;
mod fields;
mod gaps;
mod moves;
mod pair;
mod policy;
mod probe;
mod repository;
mod risk;
mod scripts;
mod side;
mod subject;
#[cfg(test)]
mod tests;
mod widening;
mod witness;

use std::collections::BTreeMap;
use std::path::PathBuf;

use foldhash::HashSet;
use rayon::prelude::*;

pub use acceptance::{Acceptance, Acceptances};
pub use actors::{ActorChange, ToolCause, ToolChange};
pub use baseline::Baseline;
pub use change::{Change, Status};
pub use risk::{Opening, Rank, Risk};
pub use subject::Subject;

use pair::Pair;
use side::Side;
pub use widening::{Uncertainty, Widening};
pub use witness::Witness;

use crate::privilege::Privileges;
use crate::source::ReadError;

/// Everything that bears on privilege and differs.
#[derive(Default)]
pub struct Comparison {
    pub agents: Vec<ActorChange>,
    pub skills: Vec<ActorChange>,
    pub plugins: Vec<Change>,
    /// With `.mcp.json`, and the scripts that either runs.
    pub settings: Vec<Change>,
    pub policy: Vec<Change>,
    /// What one side has that could not be read. Each is a possible widening.
    pub unreadable: BTreeMap<PathBuf, (ReadError, Rank)>,
    /// Entries of the acceptance file that match no widening.
    pub stale: Vec<Acceptance>,
    /// Entries that read like a widening, but whose digest differs from it.
    pub outdated: Vec<Acceptance>,
}

impl Comparison {
    fn new<'a>(before: &'a Side<'a>, after: &'a Side<'a>) -> Self {
        let policy = policy::changes(before.config(), after.config(), after.workspace);
        let mut comparison = Self { policy, ..Self::default() };
        let by_pair = pair::contexts([before, after]).into_par_iter().map(|contexts| {
            let pair = Pair { sides: [before, after], contexts };
            let ((agents, skills), settings) = rayon::join(
                || (pair.agent_changes(), pair.skill_changes()),
                || [pair.setting_changes(), pair.workflow_changes()].into_iter().flatten().collect(),
            );
            let mut own = Self { agents, skills, plugins: pair.plugin_changes(), settings, ..Self::default() };
            pair.rank_by_bounds(&mut own);
            own
        });
        for own in by_pair.collect::<Vec<_>>() {
            comparison.agents.extend(own.agents);
            comparison.skills.extend(own.skills);
            comparison.plugins.extend(own.plugins);
            comparison.settings.extend(own.settings);
        }
        let [old, new] = [before, after].map(|side| {
            let mut privileges = Privileges::default();
            let entries = side
                .workspace
                .marketplaces
                .iter()
                .filter(|marketplace| !Side::both_exclude([before, after], &marketplace.path));
            for listed in entries.flat_map(|marketplace| marketplace.entries()) {
                privileges.add_plugin_keys(listed.marketplace, listed.entry);
                if listed.entry.get("source").and_then(|source| source.text()).is_none_or(|source| source.contains(':'))
                {
                    privileges.add_remote_plugin(listed.marketplace, listed.entry);
                }
            }
            privileges
        });
        comparison.plugins.extend(Change::of_privileges(&old, &new));
        comparison.drop_repeats();
        comparison
    }

    /// Whether it fails the gate.
    pub fn widens(&self) -> bool {
        !self.unreadable.is_empty()
            || self.actors().any(ActorChange::widens)
            || self.other_changes().any(Change::widens)
    }

    /// Whether a widening that nobody has accepted has at least this risk.
    pub fn fails_on(&self, least: Risk) -> bool {
        let of_actors = self.actors().flat_map(ActorChange::ranks);
        let others = self.other_changes().filter(|change| change.widens()).map(|change| &change.rank);
        let mut ranks = of_actors.chain(others).chain(self.unreadable.values().map(|(_, rank)| rank));
        ranks.any(|rank| !rank.is_accepted && rank.risk >= least)
    }

    pub fn actors(&self) -> impl Iterator<Item = &ActorChange> {
        self.agents.iter().chain(&self.skills)
    }

    pub fn other_changes(&self) -> impl Iterator<Item = &Change> {
        self.settings.iter().chain(&self.plugins).chain(&self.policy)
    }

    /// Packages share the files above them, and a change to one of those is told once.
    fn drop_repeats(&mut self) {
        let mut seen = HashSet::default();
        for changes in [&mut self.plugins, &mut self.settings] {
            // Of two that tell the same, the one with the higher risk stays.
            let high: HashSet<_> =
                changes.iter().filter(|change| change.rank.risk == Risk::High).map(Change::identity).collect();
            changes.retain(|change| {
                (change.rank.risk == Risk::High || !high.contains(&change.identity())) && seen.insert(change.identity())
            });
        }
        let mut seen = HashSet::default();
        self.agents.retain(|agent| {
            let tools = |changes: &[ToolChange]| changes.iter().map(|change| change.tool.clone()).collect::<Vec<_>>();
            let changes: Vec<_> = agent.changes.iter().map(Change::identity).collect();
            seen.insert((
                agent.id.clone(),
                agent.path.clone(),
                tools(&agent.tools_gained),
                tools(&agent.tools_lost),
                agent.ranks().map(|rank| rank.risk).max(),
                changes,
            ))
        });
    }
}
