use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use crate::privilege::{Held, Privilege, Privileges, exceeds};
use crate::source::Span;

/// A value that came, went or changed.
pub struct Change {
    pub subject: Subject,
    pub before: Option<String>,
    pub after: Option<String>,
    /// In the revision if the value went, and otherwise in the work tree.
    pub span: Option<Span>,
    pub widens: bool,
}

/// What a change is to.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Subject {
    Launch,
    Model,
    Memory,
    Mode,
    Hook,
    Server,
    DeniedTool,
    Plugin,
    DenyRule,
    /// A key of `lineup-lint.toml`.
    PolicyKey(String),
    /// A role, by its patterns, or one key of it.
    Role {
        patterns: String,
        key: Option<String>,
    },
    /// A role that now applies to actors which had a narrower one.
    RoleTakeover {
        patterns: String,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Added,
    Removed,
    Changed,
}

impl Change {
    /// Every difference but those in tools, which are told with their causes.
    pub(super) fn between(before: &Privileges, after: &Privileges) -> Vec<Self> {
        let mut changed = BTreeMap::new();
        for (excesses, is_gain) in [(exceeds(before, after), false), (exceeds(after, before), true)] {
            for excess in excesses {
                if let Some(topic) = topic(&excess.held.privilege) {
                    *changed.entry(topic).or_default() |= is_gain && excess.held.privilege.is_power();
                }
            }
        }
        let [before, after] = [before, after].map(by_topic);
        let changes = changed.into_iter().map(|(topic, widens)| {
            let (old, new) = (before.get(&topic), after.get(&topic));
            let name = |held: &&Held| held.privilege.name().to_owned();
            let span = new.into_iter().chain(old).find_map(|held| held.span.clone());
            Self { subject: topic.0, before: old.map(name), after: new.map(name), span, widens }
        });
        changes.collect()
    }

    /// The members that came and went. Those with the status `widening` widen.
    pub(super) fn of_sets(
        subject: Subject,
        [before, after]: [BTreeMap<String, Span>; 2],
        widening: Status,
    ) -> Vec<Self> {
        let change = |status: Status, value: &String, span: &Span| Self {
            subject: subject.clone(),
            before: (status == Status::Removed).then(|| value.clone()),
            after: (status == Status::Added).then(|| value.clone()),
            span: Some(span.clone()),
            widens: status == widening,
        };
        let gone = before
            .iter()
            .filter(|(value, _)| !after.contains_key(*value))
            .map(|(value, span)| change(Status::Removed, value, span));
        let come = after
            .iter()
            .filter(|(value, _)| !before.contains_key(*value))
            .map(|(value, span)| change(Status::Added, value, span));
        gone.chain(come).collect()
    }

    pub fn status(&self) -> Status {
        Status::of(self.before.is_some(), self.after.is_some())
    }
}

impl Status {
    pub(super) fn of(was: bool, is: bool) -> Self {
        match (was, is) {
            (false, _) => Self::Added,
            (_, false) => Self::Removed,
            _ => Self::Changed,
        }
    }
}

/// A subject, and which one of it where there can be several.
type Topic<'a> = (Subject, Option<&'a str>);

fn topic(privilege: &Privilege) -> Option<Topic<'_>> {
    Some(match privilege {
        Privilege::Launch(_) => (Subject::Launch, None),
        Privilege::Model(_) => (Subject::Model, None),
        Privilege::Memory(_) => (Subject::Memory, None),
        Privilege::Mode(_) => (Subject::Mode, None),
        Privilege::Hook { event, .. } => (Subject::Hook, Some(event)),
        Privilege::Server { name, .. } => (Subject::Server, Some(name)),
        Privilege::DeniedTool { name } => (Subject::DeniedTool, Some(name)),
        _ => return None,
    })
}

fn by_topic(privileges: &Privileges) -> HashMap<Topic<'_>, &Held> {
    let all = privileges.held.iter().chain(&privileges.limits).rev();
    all.filter_map(|held| Some((topic(&held.privilege)?, held))).collect()
}
