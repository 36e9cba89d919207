//! Changes to `lineup-lint.toml`, and whether each loosens it.

use std::collections::BTreeSet;
use std::path::Path;

use toml::{Table, Value};

use super::{Change, Subject};
use crate::config::{Config, Level};
use crate::finding::Rule;
use crate::privilege::{Dimension, exceeds};
use crate::project::Workspace;

pub(super) fn changes(before: &Config, workspace: &Workspace) -> Vec<Change> {
    let after = workspace.selection.config;
    let [old, new] = [before, after]
        .map(|config| config.file.as_ref().and_then(|file| file.text.parse::<Table>().ok()).unwrap_or_default());
    let is_lowered = |path: &Path| {
        let level =
            |config: &Config, rule: &Rule| config.level(rule, path).map_or(Some(rule.severity), Level::severity);
        after.rules.iter().any(|&rule| level(after, rule) < level(before, rule))
    };
    let mut changes = Vec::new();
    for (key, old, new) in differences(&old, &new).filter(|(key, ..)| *key != "role") {
        let widens = match key {
            "exclude" => {
                gains(old, new) || items(old).any(|pattern| pattern.as_str().is_some_and(|text| text.starts_with('!')))
            }
            "agent-dirs" => gains(new, old),
            "known-tools" => after
                .extensions
                .tools
                .iter()
                .any(|(name, capability)| before.extensions.tools.get(name) != Some(capability)),
            "require-role" => before.require_role.is_some(),
            "rules" => is_lowered(Path::new("")),
            "overrides" => workspace.definitions().any(|definition| is_lowered(&definition.file.path)),
            _ => false,
        };
        changes.push(change(Subject::PolicyKey(key.to_owned()), old, new, widens));
    }
    changes.extend(role_changes([&old, &new], before, workspace));
    changes
}

fn role_changes(tables: [&Table; 2], before: &Config, workspace: &Workspace) -> Vec<Change> {
    let [old, new] = tables.map(|table| items(table.get("role")).filter_map(Value::as_table).collect::<Vec<_>>());
    // A role is the same role as long as it keeps a pattern.
    let mut unpaired: Vec<usize> = (0..old.len()).collect();
    let partners = new.iter().map(|role| {
        let shares_pattern = |at: &usize| {
            items(old[*at].get("agents")).any(|pattern| items(role.get("agents")).any(|other| other == pattern))
        };
        Some(unpaired.remove(unpaired.iter().position(shares_pattern)?))
    });
    let partners: Vec<_> = partners.collect();
    let position = |config: &Config, definition| config.roles.iter().position(|role| role.applies_to(definition));
    let moved = workspace.definitions().filter_map(|definition| {
        Some((position(before, definition)?, position(workspace.selection.config, definition)?))
    });
    let widened = |from: usize, to: usize| -> Vec<Dimension> {
        let roles = before.roles.get(from).zip(workspace.selection.config.roles.get(to));
        let excesses = roles.into_iter().flat_map(|(old, new)| exceeds(&new.ceiling, &old.ceiling));
        excesses.filter_map(|excess| excess.held.privilege.dimension()).collect()
    };
    let moved: BTreeSet<_> = moved.filter(|&(from, to)| partners.get(to) != Some(&Some(from))).collect();
    let takes_over: BTreeSet<_> =
        moved.into_iter().filter(|&(from, to)| !widened(from, to).is_empty()).map(|(_, to)| to).collect();

    let patterns = |role: &Table| role.get("agents").map(Value::to_string).unwrap_or_default();
    let title = |role: &Table| Subject::Role { patterns: patterns(role), key: None };
    let whole = |role: &Table| {
        Value::Table(
            role.iter().filter(|(key, _)| *key != "agents").map(|(key, value)| (key.clone(), value.clone())).collect(),
        )
    };
    let mut changes: Vec<_> =
        unpaired.iter().map(|&at| change(title(old[at]), Some(&whole(old[at])), None, true)).collect();
    for (at, (role, partner)) in new.iter().zip(partners).enumerate() {
        let Some(partner) = partner else {
            changes.push(change(title(role), None, Some(&whole(role)), takes_over.contains(&at)));
            continue;
        };
        let widened = widened(partner, at);
        for (key, was, is) in differences(old[partner], role) {
            let widens = match key {
                "agents" => gains(is, was),
                "files" => {
                    is.is_some()
                        && (was.is_none()
                            || gains(is, was)
                            || items(is).any(|pattern| pattern.to_string().contains('!')))
                }
                _ => dimensions_of(key).iter().any(|dimension| widened.contains(dimension)),
            };
            changes.push(change(
                Subject::Role { patterns: patterns(role), key: Some(key.to_owned()) },
                was,
                is,
                widens,
            ));
        }
        if takes_over.contains(&at) {
            changes.push(change(Subject::RoleTakeover { patterns: patterns(role) }, None, None, true));
        }
    }
    changes
}

/// The privileges that a role's key has a say in.
fn dimensions_of(key: &str) -> &'static [Dimension] {
    match key {
        "allow" => &[Dimension::Tools],
        "models" => &[Dimension::Models],
        "memory" => &[Dimension::Memory],
        "permission-modes" => &[Dimension::Modes],
        "hooks" => &[Dimension::Commands],
        _ => &[Dimension::Tools, Dimension::Servers],
    }
}

fn differences<'a>(
    old: &'a Table,
    new: &'a Table,
) -> impl Iterator<Item = (&'a str, Option<&'a Value>, Option<&'a Value>)> {
    let keys: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    keys.into_iter().map(|key| (key.as_str(), old.get(key), new.get(key))).filter(|(_, old, new)| old != new)
}

fn items(list: Option<&Value>) -> impl Iterator<Item = &Value> {
    list.and_then(Value::as_array).into_iter().flatten()
}

/// Whether the list `to` has an item that `from` lacks.
fn gains(from: Option<&Value>, to: Option<&Value>) -> bool {
    items(to).any(|item| !items(from).any(|other| other == item))
}

fn change(subject: Subject, before: Option<&Value>, after: Option<&Value>, widens: bool) -> Change {
    Change { subject, before: before.map(Value::to_string), after: after.map(Value::to_string), span: None, widens }
}
