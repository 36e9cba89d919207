//! Two states of a repository, to what was gained and lost between them.

mod agents;
mod baseline;
mod change;
mod policy;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

pub use agents::{AgentChange, ToolCause, ToolChange};
pub use baseline::Baseline;
pub use change::{Change, Status, Subject};

use crate::host::{Scope, Session};
use crate::project::{Context, Workspace};
use crate::source::Span;

#[derive(Default)]
pub struct Comparison {
    pub agents: Vec<AgentChange>,
    pub plugins: Vec<Change>,
    pub deny_rules: Vec<Change>,
    pub policy: Vec<Change>,
}

impl Comparison {
    pub fn new(before: &Workspace, after: &Workspace) -> Self {
        let mut pairs: BTreeMap<_, [Option<&Context>; 2]> = BTreeMap::new();
        for (side, workspace) in [before, after].into_iter().enumerate() {
            for context in &workspace.contexts {
                let alone = context.plugins.first().filter(|_| context.project.is_none());
                pairs.entry((alone.map(|plugin| (&plugin.root, &plugin.name)), &context.project)).or_default()[side] =
                    Some(context);
            }
        }
        // What only one side excludes is still compared, so that an exclusion cannot hide its own change.
        let is_covered = |path: &Path| before.selection.covers(path) || after.selection.covers(path);
        let mut comparison = Self { policy: policy::changes(before.selection.config, after), ..Self::default() };
        for sides in pairs.into_values() {
            comparison.add_agents(sides, &is_covered);
            let plugins = sides.map(|side| side.map(plugins_of).unwrap_or_default());
            comparison.plugins.extend(Change::of_sets(Subject::Plugin, plugins, Status::Added));
            let rules = sides.map(|side| {
                side.iter()
                    .flat_map(|context| context.session.settings.rules(crate::host::permissions::List::Deny).iter())
                    .map(|rule| (rule.text.clone(), rule.span.clone()))
                    .collect()
            });
            comparison.deny_rules.extend(Change::of_sets(Subject::DenyRule, rules, Status::Removed));
        }
        comparison
    }

    pub fn widens(&self) -> bool {
        self.agents.iter().any(AgentChange::widens) || self.other_changes().any(|change| change.widens)
    }

    pub fn other_changes(&self) -> impl Iterator<Item = &Change> {
        self.plugins.iter().chain(&self.deny_rules).chain(&self.policy)
    }

    fn add_agents(&mut self, sides: [Option<&Context>; 2], is_covered: &impl Fn(&Path) -> bool) {
        let contexts = || sides.into_iter().flatten();
        let mut ids: BTreeSet<&str> = contexts()
            .flat_map(|member| &member.folders)
            .flat_map(|member| member.loaded())
            .map(|member| member.id.as_str())
            .collect();
        let [old_settings, new_settings] = sides.map(|side| side.map(|context| settings_text(&context.session)));
        if old_settings != new_settings && sides.iter().all(Option::is_some) {
            ids.extend(contexts().flat_map(|context| context.session.roster().into_keys()));
        }
        let project = contexts().find_map(|context| context.project.as_deref());
        for id in ids {
            let [old, new] =
                sides.map(|side| side.and_then(|context| Some(context.session.resolve(context.session.winner(id)?))));
            let agents = || old.iter().chain(&new);
            let is_built_in = agents().all(|agent| agent.definition.scope() == Scope::BuiltIn);
            let is_reported = match is_built_in {
                // What a deny rule does to the built-ins' tools goes without saying.
                true => agents().any(|agent| agent.launches()) && !agents().all(|agent| agent.launches()),
                false => agents().any(|agent| is_covered(&agent.definition.file.path)),
            };
            self.agents
                .extend(is_reported.then(|| AgentChange::between(old.as_ref(), new.as_ref(), project)).flatten());
        }
    }
}

fn settings_text(session: &Session) -> Vec<&str> {
    session.settings.files.iter().filter_map(|file| file.json.as_ref()).map(|json| json.file.text.as_str()).collect()
}

/// The plugins that are judged in a context, and those that its settings turn on.
fn plugins_of(context: &Context) -> BTreeMap<String, Span> {
    let local = context
        .plugins
        .iter()
        .filter(|plugin| plugin.loads())
        .map(|plugin| (plugin.name.clone(), Span::whole(&plugin.root)));
    local
        .chain(context.session.settings.enabled_plugins().into_iter().map(|(id, span)| (id.to_owned(), span)))
        .collect()
}
