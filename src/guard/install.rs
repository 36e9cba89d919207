//! Adds the guard's hook to a settings file, or takes it out, and leaves every other byte.

use serde_json::{Value, json};

use crate::finding::Edit;
use crate::host::JsonFile;
use crate::host::hooks::guard::{self, EVENT};
use crate::source::{Failure, Result};
use crate::syntax::Node;

/// The text of a settings file that has nothing else.
pub fn fresh(command: &str) -> String {
    format!("{:#}\n", json!({"hooks": {EVENT: [group(command)]}}))
}

/// The edit that adds the hook.
pub fn insertion(json: &JsonFile, command: &str) -> Result<Edit> {
    Edit::json_appending(&json.file, &json.root, &format!("hooks.{EVENT}"), group(command)).ok_or_else(|| {
        let hooks = json.root.get("hooks").unwrap_or(&json.root);
        let failure =
            Failure::new("the guard cannot be added to these hooks").at(json.span(hooks.get(EVENT).unwrap_or(hooks)));
        failure.help("`lineup-lint check` says how to mend them")
    })
}

/// The edit that takes out one handler which runs the guard, with whatever holds nothing else. `None` if there is none.
pub fn removal(json: &JsonFile) -> Option<Edit> {
    let hooks = json.root.entry("hooks")?;
    let event = hooks.node.entry(EVENT)?;
    let is_guard = |handler: &&Node| handler.get("command").and_then(Node::text).is_some_and(guard::is_meant);
    let (group, handlers, handler) = event.node.items().iter().find_map(|group| {
        let handlers = group.get("hooks")?;
        Some((group, handlers, handlers.items().iter().find(is_guard)?))
    })?;
    let levels =
        [(handlers, handler.range.start), (&event.node, group.range.start), (&hooks.node, event.key_range.start)];
    let shared = levels.into_iter().find(|(parent, _)| parent.items().len() + parent.entries().len() > 1);
    let (parent, start) = shared.unwrap_or((&json.root, hooks.key_range.start));
    Edit::json_removal(parent, start)
}

fn group(command: &str) -> Value {
    json!({"hooks": [{"type": "command", "command": command}]})
}
