//! Changes to `lineup-lint.toml`, and whether each loosens it.

use std::collections::BTreeSet;
use std::path::Path;

use toml::{Table, Value};

use super::Change;
use crate::config::{Config, Level};
use crate::finding::Rule;
use crate::project::Workspace;

pub(super) fn changes(before: &Config, workspace: &Workspace) -> Vec<Change> {
    let after = workspace.selection.config;
    let [old, new] = [before, after]
        .map(|config| config.file.as_ref().and_then(|file| file.text.parse::<Table>().ok()).unwrap_or_default());
    let is_lowered = |path: &Path| {
        let level =
            |config: &Config, rule: Rule| config.level(rule, path).map_or(Some(rule.severity()), Level::severity);
        Rule::ALL.iter().any(|&rule| level(after, rule) < level(before, rule))
    };
    let mut changes = Vec::new();
    for (key, old, new) in differences(&old, &new).filter(|(key, ..)| *key != "role") {
        let widens = match key {
            "exclude" => {
                gains(old, new) || items(old).any(|pattern| pattern.as_str().is_some_and(|own| own.starts_with('!')))
            }
            "agent-dirs" => gains(new, old),
            "known-tools" => {
                after.extensions.tools.iter().any(|(name, own)| before.extensions.tools.get(name) != Some(own))
            }
            "require-role" => before.require_role.is_some(),
            "rules" => is_lowered(Path::new("")),
            "overrides" => workspace.definitions().any(|definition| is_lowered(&definition.file.path)),
            _ => false,
        };
        changes.push(change(key.to_owned(), old, new, widens));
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
            items(old[*at].get("agents")).any(|pattern| items(role.get("agents")).any(|own| own == pattern))
        };
        Some(unpaired.remove(unpaired.iter().position(shares_pattern)?))
    });
    let partners: Vec<_> = partners.collect();
    let position = |config: &Config, definition| config.roles.iter().position(|role| role.applies_to(definition));
    let moved = workspace
        .definitions()
        .filter_map(|own| Some((position(before, own)?, position(workspace.selection.config, own)?)));
    let takes_over: BTreeSet<_> =
        moved.filter(|&(from, to)| partners.get(to) != Some(&Some(from))).map(|(_, to)| to).collect();

    let title = |role: &Table| format!("role {}", role.get("agents").map(Value::to_string).unwrap_or_default());
    let whole = |role: &Table| {
        Value::Table(
            role.iter().filter(|(key, _)| *key != "agents").map(|(key, own)| (key.clone(), own.clone())).collect(),
        )
    };
    let mut changes: Vec<_> =
        unpaired.iter().map(|&at| change(title(old[at]), Some(&whole(old[at])), None, true)).collect();
    for (at, (role, partner)) in new.iter().zip(partners).enumerate() {
        let Some(partner) = partner else {
            changes.push(change(title(role), None, Some(&whole(role)), takes_over.contains(&at)));
            continue;
        };
        for (key, was, is) in differences(old[partner], role) {
            let widens = match key {
                "agents" => gains(is, was),
                "files" => {
                    is.is_some()
                        && (was.is_none() || gains(is, was) || items(is).any(|own| own.to_string().contains('!')))
                }
                "hooks" => was == Some(&Value::Boolean(false)),
                _ => was.is_some() && (is.is_none() || gains(was, is)),
            };
            changes.push(change(format!("{key} of {}", title(role)), was, is, widens));
        }
        if takes_over.contains(&at) {
            let after = Some("agents that had another role".to_owned());
            changes.push(Change { subject: title(role), before: None, after, span: None, widens: true });
        }
    }
    changes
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
    items(to).any(|item| !items(from).any(|own| own == item))
}

fn change(subject: String, before: Option<&Value>, after: Option<&Value>, widens: bool) -> Change {
    Change { subject, before: before.map(Value::to_string), after: after.map(Value::to_string), span: None, widens }
}
