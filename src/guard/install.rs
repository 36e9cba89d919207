//! Adds the guard's hook to a settings file, or takes it out, and leaves every other byte.

use serde_json::{Value, json};

use crate::finding::Edit;
use crate::host::JsonFile;
use crate::host::hooks::guard::{self, EVENT, SKILL_EVENT};
use crate::source::{Failure, Result};
use crate::syntax::Node;

/// Both matchers match every call. Each tells `removal` that what the group is in was there, and empty, beforehand.
const KEEPS_HOOKS: &str = "*";
const KEEPS_EVENT: &str = "";

/// The text of a settings file that has nothing else.
pub fn fresh(command: &str) -> String {
    format!("{:#}\n", json!({"hooks": {EVENT: [group(command, None)], SKILL_EVENT: [group(command, None)]}}))
}

/// The edit that adds the hook for one event.
pub fn insertion(json: &JsonFile, event: &str, command: &str) -> Result<Edit> {
    let (hooks, key) = (json.root.get("hooks"), format!("hooks.{event}"));
    let mark = match hooks.and_then(|hooks| hooks.get(event)) {
        Some(groups) if groups.items().is_empty() => Some(KEEPS_EVENT),
        None if hooks.is_some_and(|hooks| hooks.entries().is_empty()) => Some(KEEPS_HOOKS),
        _ => None,
    };
    Edit::json_appending(&json.file, &json.root, &key, group(command, mark)).ok_or_else(|| {
        let hooks = json.root.get("hooks").unwrap_or(&json.root);
        let failure =
            Failure::new("the guard cannot be added to these hooks").at(json.span(hooks.get(event).unwrap_or(hooks)));
        failure.help("`lineup-lint check` says how to mend them")
    })
}

/// The edit that takes out one handler which runs the guard, with whatever holds nothing else. `None` if there is none.
pub fn removal(json: &JsonFile) -> Option<Edit> {
    removal_from(json, SKILL_EVENT).or_else(|| removal_from(json, EVENT))
}

fn removal_from(json: &JsonFile, event: &str) -> Option<Edit> {
    let hooks = json.root.entry("hooks")?;
    let event = hooks.node.entry(event)?;
    let is_guard = |handler: &&Node| {
        let words: Vec<_> =
            ["command", "args"].into_iter().filter_map(|key| handler.get(key)).flat_map(Node::texts).collect();
        guard::is_meant(&words.join(" "))
    };
    let (group, handlers, handler) = event.node.items().iter().find_map(|group| {
        let handlers = group.get("hooks")?;
        Some((group, handlers, handlers.items().iter().find(is_guard)?))
    })?;
    let mark = group.get("matcher").and_then(Node::text);
    let levels = [
        (handlers, handler.range.start, false),
        (&event.node, group.range.start, mark == Some(KEEPS_EVENT)),
        (&hooks.node, event.key_range.start, mark == Some(KEEPS_HOOKS)),
    ];
    let stays =
        levels.into_iter().find(|(parent, _, is_kept)| *is_kept || parent.items().len() + parent.entries().len() > 1);
    let shared = stays.map(|(parent, start, _)| (parent, start));
    let (parent, start) = shared.unwrap_or((&json.root, hooks.key_range.start));
    Edit::json_removal(parent, start)
}

fn group(command: &str, matcher: Option<&str>) -> Value {
    let handlers = json!([{"type": "command", "command": command, "onFailure": "block"}]);
    matcher.map_or_else(|| json!({"hooks": handlers}), |matcher| json!({"matcher": matcher, "hooks": handlers}))
}
