//! Changes to `lineup-lint.toml`, and whether each loosens it.

use std::collections::BTreeSet;
use std::path::Path;

use foldhash::HashMap;
use glob::Pattern;
use toml::{Table, Value};

use super::{Change, Subject, Widening};
use crate::config::{Config, RuleLevel};
use crate::finding::Rule;
use crate::host::permissions::Verdict;
use crate::policy::Expected;
use crate::privilege::{Dimension, exceeds};
use crate::project::Workspace;
use crate::source::Span;
use crate::text::masked;

/// The keys that say whom a role is for.
const MEMBERS: [&str; 2] = ["agents", "skills"];

pub(super) fn changes(before: &Config, after: &Config, workspace: &Workspace) -> Vec<Change> {
    let [old, new] = [&before.written, &after.written];
    let is_lowered = |path: &Path| {
        let level =
            |config: &Config, rule: &Rule| config.level(rule, path).map_or(Some(rule.severity), RuleLevel::severity);
        after.rules.iter().any(|&rule| level(after, rule) < level(before, rule))
    };
    let mut changes = Vec::new();
    for (key, old, new) in differences(old, new).filter(|(key, ..)| !matches!(*key, "role" | "expect")) {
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
            "require-guard" => before.require_guard.is_some(),
            "rules" => is_lowered(Path::new("")),
            "overrides" => {
                workspace.files().chain(after.file.as_ref().map(|file| &file.path)).any(|path| is_lowered(path))
            }
            "exception" => gains(old, new),
            "known-models" => false,
            // A key that nobody has taught to this comparison is not known to be harmless.
            _ => true,
        };
        let span = [after, before].into_iter().find_map(|config| line_of(config, key));
        let mut change = Change { span, ..change(Subject::PolicyKey(key.to_owned()), old, new, widens) };
        // What is shown is masked, and an acceptance must not cover another subject that looks the same.
        if key == "exception" {
            sha2::Digest::update(&mut change.rank.digest, new.map(Value::to_string).unwrap_or_default());
        }
        changes.push(change);
    }
    changes.extend(role_changes([before, after], workspace));
    changes.extend(expectation_changes(before, after));
    changes
}

/// Dropping an expectation that something runs loosens nothing.
fn expectation_changes(before: &Config, after: &Config) -> Vec<Change> {
    let mut changes = Vec::new();
    for (these, others, is_dropped) in [(before, after, true), (after, before, false)] {
        let mut by_call = HashMap::<_, Vec<_>>::default();
        for expectation in &others.expectations {
            expectation
                .calls
                .iter()
                .for_each(|(call, verdict)| by_call.entry(&call.value).or_default().push((expectation, *verdict)));
        }
        for expectation in &these.expectations {
            for (call, verdict) in &expectation.calls {
                let alike = by_call.get(&call.value).map_or(&[][..], Vec::as_slice);
                let is_kept = |actor: &Pattern, session: &Pattern| {
                    alike.iter().any(|(other, kept)| {
                        kept.implies(*verdict)
                            && other.actors.iter().any(|other| takes_in(&other.value, actor))
                            && other.session_patterns().iter().any(|other| takes_in(other, session))
                    })
                };
                let sessions = expectation.session_patterns();
                if !expectation.actors.iter().all(|actor| sessions.iter().all(|session| is_kept(&actor.value, session)))
                {
                    let [old, new] = [is_dropped, !is_dropped].map(|is_there| is_there.then(|| call.value.clone()));
                    changes.push(Change::new(
                        Subject::Expectation(*verdict),
                        old,
                        new,
                        Some(call.span.clone()),
                        Widening::when(is_dropped && *verdict != Expected::Verdict(Verdict::Allow)),
                    ));
                }
            }
        }
    }
    changes
}

/// Whether `wide` certainly matches every name that `narrow` does.
fn takes_in(wide: &Pattern, narrow: &Pattern) -> bool {
    wide == narrow
        || wide.as_str() == "*"
        || (!narrow.as_str().contains(['*', '?', '[']) && wide.matches(narrow.as_str()))
}

/// The first line that starts with a key, or with its table's header.
fn line_of(config: &Config, key: &str) -> Option<Span> {
    let file = config.file.as_ref()?;
    let line_with = |key: &str| {
        file.lines(0..file.text.len()).find(|(_, line)| line.trim_start_matches(['[', ' ']).starts_with(key))
    };
    let (start, line) = line_with(key).or_else(|| line_with("extends"))?;
    Some(file.span(start..start + line.trim_end().len()))
}

fn role_changes([before, after]: [&Config; 2], workspace: &Workspace) -> Vec<Change> {
    let [old, new] =
        [before, after].map(|config| items(config.written.get("role")).filter_map(Value::as_table).collect::<Vec<_>>());
    // A role is the same role as long as it keeps a pattern.
    let mut unpaired: Vec<usize> = (0..old.len()).collect();
    let partners = new.iter().map(|role| {
        let shares_pattern = |at: &usize| {
            MEMBERS
                .iter()
                .any(|key| items(old[*at].get(*key)).any(|pattern| items(role.get(*key)).any(|other| other == pattern)))
        };
        Some(unpaired.remove(unpaired.iter().position(shares_pattern)?))
    });
    let partners: Vec<_> = partners.collect();
    let position = |config: &Config, definition| config.roles.iter().position(|role| role.applies_to(definition));
    let moved = workspace
        .documents()
        .filter_map(|definition| Some((position(before, definition)?, position(after, definition)?)));
    let widened = |from: usize, to: usize| -> Vec<Dimension> {
        let roles = before.roles.get(from).zip(after.roles.get(to));
        let excesses = roles.into_iter().flat_map(|(old, new)| exceeds(&new.ceiling, &old.ceiling));
        excesses.filter_map(|excess| excess.held.privilege.dimension()).collect()
    };
    let moved: BTreeSet<_> = moved.filter(|&(from, to)| partners.get(to) != Some(&Some(from))).collect();
    let takes_over: BTreeSet<_> =
        moved.into_iter().filter(|&(from, to)| !widened(from, to).is_empty()).map(|(_, to)| to).collect();

    let patterns = |role: &Table| {
        MEMBERS.iter().filter_map(|key| role.get(*key)).map(Value::to_string).collect::<Vec<_>>().join(" and ")
    };
    let at_role = |config: &Config, at: usize, change: Change| Change {
        span: config.roles.get(at).map(|role| role.span.clone()),
        ..change
    };
    let title = |role: &Table| Subject::Role { patterns: patterns(role), key: None };
    let whole = |role: &Table| {
        Value::Table(
            role.iter()
                .filter(|(key, _)| !MEMBERS.contains(&key.as_str()))
                .map(|(key, value)| (key.clone(), value.clone()))
                .collect(),
        )
    };
    let mut changes: Vec<_> = unpaired
        .iter()
        .map(|&at| at_role(before, at, change(title(old[at]), Some(&whole(old[at])), None, true)))
        .collect();
    for (at, (role, partner)) in new.iter().zip(partners).enumerate() {
        let Some(partner) = partner else {
            changes.push(at_role(after, at, change(title(role), None, Some(&whole(role)), takes_over.contains(&at))));
            continue;
        };
        let widened = widened(partner, at);
        for (key, was, is) in differences(old[partner], role) {
            let widens = match key {
                "agents" | "skills" => gains(is, was),
                "files" => {
                    is.is_some()
                        && (was.is_none()
                            || gains(is, was)
                            || items(is).any(|pattern| pattern.to_string().contains('!')))
                }
                _ => dimensions_of(key).iter().any(|dimension| widened.contains(dimension)),
            };
            changes.push(at_role(
                after,
                at,
                change(Subject::Role { patterns: patterns(role), key: Some(key.to_owned()) }, was, is, widens),
            ));
        }
        if takes_over.contains(&at) {
            changes.push(at_role(
                after,
                at,
                change(Subject::RoleTakeover { patterns: patterns(role) }, None, None, true),
            ));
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
    let [before, after] = [before, after].map(|value| Some(shown(value?).to_string()));
    Change { before, after, ..Change::new(subject, None, None, None, Widening::when(widens)) }
}

/// Each text is masked by itself, since `key = value` as a whole would pass for a secret.
fn shown(value: &Value) -> Value {
    match value {
        Value::String(text) => masked(text).as_ref().into(),
        Value::Array(items) => Value::Array(items.iter().map(shown).collect()),
        Value::Table(table) => Value::Table(table.iter().map(|(key, value)| (key.clone(), shown(value))).collect()),
        other => other.clone(),
    }
}
