//! Adds the guard's hook to a settings file, or takes it out, and leaves every other byte.

use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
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
    let misshapen = |node: &Node| {
        Failure::new("the guard cannot be added to these hooks")
            .at(json.span(node))
            .help("`lineup-lint check` says how to mend them")
    };
    let (parent, key, value) = match json.root.get("hooks").map(|hooks| (hooks, hooks.get(EVENT))) {
        None => (&json.root, Some("hooks"), json!({EVENT: [group(command)]})),
        Some((hooks, _)) if !hooks.is_map() => return Err(misshapen(hooks)),
        Some((hooks, None)) => (hooks, Some(EVENT), json!([group(command)])),
        Some((_, Some(groups))) if groups.is_list() => (groups, None, group(command)),
        Some((_, Some(groups))) => return Err(misshapen(groups)),
    };
    let key = key.map(|key| format!("\"{key}\": ")).unwrap_or_default();
    Ok(Edit::json_insertion(&json.file, parent, &format!("{key}{}", laid_out(&value, json, parent))))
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

/// On lines of its own and indented alike, if the parent's members are.
fn laid_out(value: &Value, json: &JsonFile, parent: &Node) -> String {
    let indent_in = |parent: &Node| {
        let first = parent
            .entries()
            .first()
            .map(|entry| entry.key_range.start)
            .or(parent.items().first().map(|item| item.range.start))?;
        Some(json.file.slice(parent.range.start + 1..first).rsplit_once('\n')?.1)
    };
    let (Some(unit), Some(indent)) = (indent_in(&json.root), indent_in(parent)) else { return value.to_string() };
    let mut text = Vec::new();
    value.serialize(&mut Serializer::with_formatter(&mut text, PrettyFormatter::with_indent(unit.as_bytes()))).ok();
    String::from_utf8_lossy(&text).replace('\n', &format!("{}{indent}", json.file.line_end()))
}
