//! Two states of a repository, to what was gained and lost between them.

mod actors;
mod baseline;
mod change;
#[cfg(test)]
mod exhaustive;
mod gaps;
mod pair;
mod policy;
mod probe;
mod repository;
mod scripts;
mod side;
#[cfg(test)]
mod tests;
mod widening;
mod witness;

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

pub use actors::{ActorChange, ToolCause, ToolChange};
pub use baseline::Baseline;
pub use change::{Change, Status, Subject};

use pair::Pair;
use side::Side;
pub use widening::{Doubt, Widening};
pub use witness::Witness;

use crate::privilege::Privileges;
use crate::project::Context;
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
    pub unreadable: BTreeMap<PathBuf, ReadError>,
}

impl Comparison {
    fn new<'a>(before: &'a Side<'a>, after: &'a Side<'a>) -> Self {
        let mut pairs: BTreeMap<_, [Option<&Context>; 2]> = BTreeMap::new();
        for (at, side) in [before, after].into_iter().enumerate() {
            for context in &side.workspace.contexts {
                // A plugin that is judged alone has no project to be known by.
                let plugin = if context.project.is_none() { context.plugins.first() } else { None };

                pairs.entry((plugin.map(|plugin| (&plugin.root, &plugin.name)), &context.project)).or_default()[at] =
                    Some(context);
            }
        }
        let policy = policy::changes(before.config(), after.config(), after.workspace);
        let mut comparison = Self { policy, ..Self::default() };
        for contexts in pairs.into_values() {
            let pair = Pair { sides: [before, after], contexts };
            comparison.agents.extend(pair.agent_changes());
            comparison.skills.extend(pair.skill_changes());
            comparison.plugins.extend(pair.plugin_changes());
            comparison.settings.extend(pair.setting_changes());
            comparison.settings.extend(pair.workflow_changes());
        }
        let [old, new] = [before, after].map(|side| {
            let mut privileges = Privileges::default();
            let entries = side
                .workspace
                .marketplaces
                .iter()
                .filter(|marketplace| !Side::both_exclude([before, after], &marketplace.path));
            entries
                .flat_map(|marketplace| marketplace.entries())
                .for_each(|listed| privileges.add_plugin_keys(listed.marketplace, listed.entry));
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

    pub fn actors(&self) -> impl Iterator<Item = &ActorChange> {
        self.agents.iter().chain(&self.skills)
    }

    pub fn other_changes(&self) -> impl Iterator<Item = &Change> {
        self.settings.iter().chain(&self.plugins).chain(&self.policy)
    }

    /// Packages share the files above them, and a change to one of those is told once.
    fn drop_repeats(&mut self) {
        let mut seen = HashSet::new();
        for changes in [&mut self.plugins, &mut self.settings] {
            changes.retain(|change| seen.insert(change.identity()));
        }
        let mut seen = HashSet::new();
        self.agents.retain(|agent| {
            let tools = |changes: &[ToolChange]| changes.iter().map(|change| change.tool.clone()).collect::<Vec<_>>();
            let changes: Vec<_> = agent.changes.iter().map(Change::identity).collect();
            seen.insert((
                agent.id.clone(),
                agent.path.clone(),
                tools(&agent.tools_gained),
                tools(&agent.tools_lost),
                changes,
            ))
        });
    }
}
