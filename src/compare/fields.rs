//! Compares two definitions of one hook or one MCP server field by field.
//!
//! A longer timeout, braces round a variable or an explicit `"type": "stdio"` leave the same programs running, so they
//! rank low. Any other edit is named by its field, because a reviewer cannot see a change to `env` in the command.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use crate::privilege::Privilege;

/// Whether the later definition runs the same programs as the earlier, for at least as long.
pub(super) fn runs_the_same(earlier: &Privilege, later: &Privilege) -> bool {
    let is_same_place = match (earlier, later) {
        (Privilege::Hook { event, matcher, .. }, Privilege::Hook { event: other, matcher: others, .. }) => {
            event == other && matcher == others
        }
        (Privilege::Server { name, .. }, Privilege::Server { name: other, .. }) => name == other,
        _ => false,
    };
    if !is_same_place {
        return false;
    }
    // A hook that times out lets the call through, so a timeout that is new or shorter loosens it.
    let timeout = |privilege| fields(privilege).get("timeout").and_then(Value::as_f64).unwrap_or(f64::MAX);
    differing(earlier, later).iter().all(|field| field == "timeout" && timeout(later) >= timeout(earlier))
}

/// The names of the fields that differ, such as `env.LOG_LEVEL`. Their values may be secret.
pub(super) fn differing(earlier: &Privilege, later: &Privilege) -> BTreeSet<String> {
    let (old, new) = (fields(earlier), fields(later));
    old.keys().chain(new.keys()).filter(|key| old.get(*key) != new.get(*key)).cloned().collect()
}

fn fields(privilege: &Privilege) -> Map<String, Value> {
    let (Privilege::Hook { identity, .. } | Privilege::Server { identity, .. }) = privilege else { return Map::new() };
    let Ok(Value::Object(written)) = serde_json::from_str(identity) else {
        return Map::from_iter([("definition".to_owned(), identity.as_str().into())]);
    };
    let is_shell_hook = matches!(privilege, Privilege::Hook { .. }) && !written.contains_key("args");
    let mut fields = Map::new();
    for (key, value) in written {
        match value {
            Value::String(kind) if key == "type" && kind == "stdio" => {}
            Value::String(line) if key == "command" && is_shell_hook => {
                drop(fields.insert(key, without_braces(&line).into()))
            }
            Value::Object(inner) => {
                fields.extend(inner.into_iter().map(|(name, value)| (format!("{key}.{name}"), value)))
            }
            value => drop(fields.insert(key, value)),
        }
    }
    fields
}

/// `${HOME}/bin` is `$HOME/bin` to a shell.
fn without_braces(line: &str) -> String {
    let is_name = |character: char| character.is_ascii_alphanumeric() || character == '_';
    let mut parts = line.split("${");
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.split_once('}') {
            Some((name, rest)) if name.chars().all(is_name) && !rest.starts_with(is_name) => {
                plain.extend(["$", name, rest])
            }
            _ => plain.extend(["${", part]),
        }
    }
    plain
}
