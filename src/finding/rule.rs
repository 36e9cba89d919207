use std::cmp::{Ordering, Reverse};
use std::hash::{Hash, Hasher};

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, clap::ValueEnum, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Severity {
    Note,
    Warning,
    Error,
}

/// In the order in which they are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Group {
    Loading,
    Tools,
    Models,
    Memory,
    Scopes,
    References,
    Permissions,
    Hooks,
    Skills,
    Workflows,
    Policy,
    Teams,
    Lineup,
}

/// What a rule's own file declares about it.
#[derive(Debug)]
pub struct Rule {
    pub id: &'static str,
    pub group: Group,
    pub severity: Severity,
    /// The highest level that `audit` gives its findings. `None` for a rule that finds no risks.
    pub risk: Option<super::RiskLevel>,
    /// In Markdown.
    pub page: &'static str,
    pub superseded_by: &'static [Superseder],
}

/// Another rule whose finding has the same cause and says more. It counts only if it runs, and is at least as severe.
#[derive(Debug)]
pub enum Superseder {
    SameFile(&'static Rule),
    /// Only where its span holds the start of the other finding.
    SamePlace(&'static Rule),
}

impl Group {
    pub fn id(self) -> &'static str {
        self.into()
    }
}

impl Rule {
    /// The sentence under the title of its page.
    pub fn summary(&self) -> &'static str {
        self.page.lines().nth(2).unwrap_or_default()
    }

    /// Its page between the title and the examples.
    pub fn explanation(&self) -> &'static str {
        let after_title = self.page.split_once('\n').map_or("", |(_, rest)| rest);
        after_title.split("\n## ").next().unwrap_or_default().trim()
    }

    /// Whether `name` is this rule's id or its group's.
    pub fn answers_to(&self, name: &str) -> bool {
        self.id == name || self.group.id() == name
    }

    /// Every name that picks some of `rules`, which are in order.
    pub fn selectors<'a>(rules: &'a [&Self]) -> impl Iterator<Item = &'static str> + use<'a> {
        let groups = rules.chunk_by(|a, b| a.group == b.group).map(|group| group[0].group.id());
        rules.iter().map(|rule| rule.id).chain(groups)
    }
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Rule {}

impl Hash for Rule {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

/// The order of findings that are in one place.
impl Ord for Rule {
    fn cmp(&self, other: &Self) -> Ordering {
        let key = |rule: &Self| (rule.group, Reverse((rule.severity, rule.id)));
        key(self).cmp(&key(other))
    }
}

impl PartialOrd for Rule {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
