//! Agent teams: whether they are on, how they are shown, and their state on disk.

mod display;
mod state;
mod tasks;

pub use display::{Display, DisplayReason};
pub use state::{Team, TeamState};
pub use tasks::{BrokenDependency, TaskList};

use std::collections::BTreeSet;

use super::{Agent, CATALOG, Definition, Settings};
use crate::source::Span;
use crate::syntax::Entry;

pub struct Switch {
    pub is_on: bool,
    /// Where the flag is set, to any value.
    pub set_at: Option<Span>,
}

impl Switch {
    pub fn of(settings: &Settings) -> Self {
        let flag = &CATALOG.variables.teams;
        Self {
            is_on: settings.switched_on(flag).is_some(),
            set_at: settings.variable(flag).map(|variable| variable.span),
        }
    }
}

/// The fields of a definition that do nothing when it starts as a teammate.
pub fn lost_fields(definition: &Definition) -> impl Iterator<Item = &Entry> {
    let keys = CATALOG.agent_fields.iter().filter(|(key, field)| field.teammates_lose && definition.heeds(key));
    let entries = keys.filter_map(|(key, _)| definition.field(key));
    entries.filter(|entry| entry.node.one_or_many().iter().any(|item| item.is_truthy()))
}

pub fn teammate_tools<'a>(agent: &Agent<'a>) -> Vec<&'a str> {
    let added = CATALOG.teams.added_tools.iter().map(String::as_str);
    let tools: BTreeSet<_> = agent.tools.granted.keys().copied().chain(added).collect();
    tools.into_iter().collect()
}
