use crate::host::{JsonFile, SETTING_KEYS, layout};
use crate::rules::prelude::*;
use crate::syntax::{Entry, Node};

declare_rule! {
    id: "config-misplaced",
    group: Permissions,
    severity: Error,
    checks: [Context(check_keys), Context(check_files)],
}

const PERMISSION_KEYS: [&str; 6] =
    ["allow", "ask", "deny", "defaultMode", "additionalDirectories", "disableBypassPermissionsMode"];
/// In an ignore file, these show that it is meant to keep something secret and not only out of the way.
const SECRET_NAMES: [&str; 6] = [".env", "secret", "credential", ".pem", ".key", "id_rsa"];

fn check_keys(context: &Context) -> Vec<Finding> {
    let mut findings = Vec::new();
    for json in context.settings_files.iter().filter(|file| !file.is_void).filter_map(|file| file.json.as_ref()) {
        let inside = json.root.get("permissions").map_or(&[][..], Node::entries);
        let keys = json
            .root
            .entries()
            .iter()
            .map(|entry| (entry, ""))
            .chain(inside.iter().map(|entry| (entry, "permissions.")));
        findings.extend(keys.filter_map(|(entry, parent)| misplaced_key(json, entry, parent)));
    }
    findings
}

fn misplaced_key(json: &JsonFile, entry: &Entry, parent: &str) -> Option<Finding> {
    let key = format!("{parent}{}", entry.key);
    let siblings: &[&str] = if parent.is_empty() { &["permissions", "hooks"] } else { &PERMISSION_KEYS };
    let slip = near_miss(&entry.key, siblings.iter().copied())
        .filter(|meant| *meant != entry.key)
        .map(|meant| format!("{parent}{meant}"));
    let place = SETTING_KEYS.misplaced.get(key.as_str()).map(|place| place.to_string()).or(slip)?;
    let node = &entry.node;
    if (node.is_list() || node.is_map()) && node.items().is_empty() && node.entries().is_empty() {
        return None;
    }
    let has_rules = |list: &str| node.get(list).is_some_and(|rules| !rules.items().is_empty());
    let restricts = ["deny", "ask", "disableBypassPermissionsMode"].iter().any(|last| place.ends_with(last))
        || ["deny", "ask", "PreToolUse"].into_iter().any(has_rules);
    let (help, fix) = match (place.as_str(), entry.key.as_str()) {
        (layout::MCP_CONFIG, _) => (format!("move the servers to `{place}`, at the project's root"), None),
        (_, "ignorePatterns") => (format!("write each as `Read(PATTERN)` in `{place}`"), None),
        _ => (
            format!("move it to `{place}`"),
            json.root.find(&place).is_none().then(|| moving(json, entry, parent, &place)).flatten(),
        ),
    };
    let consequence = if restricts { ", so it restricts nothing" } else { "" };
    let message = format!("Claude Code never reads {} here{consequence}", code(&key));
    Some(
        Finding::new(&RULE, &json.file.span(entry.key_range.clone()), message)
            .help(help)
            .subject(key)
            .fix(fix)
            .softened_if(!restricts),
    )
}

fn moving(json: &JsonFile, entry: &Entry, parent: &str, place: &str) -> Option<Fix> {
    let edits = match (place.strip_prefix(parent).filter(|name| !name.contains('.')), json.root.get("permissions")) {
        (Some(name), _) => vec![Edit::new(entry.key_range.clone(), format!("\"{name}\""))],
        (None, None) => {
            let (name, end) = (place.strip_prefix("permissions.")?, entry.node.range.end);
            vec![Edit::new(entry.key_range.clone(), format!("\"permissions\": {{\"{name}\"")), Edit::new(end..end, "}")]
        }
        (None, Some(permissions)) => {
            let moved =
                format!("\"{}\": {}", place.strip_prefix("permissions.")?, json.file.slice(entry.node.range.clone()));
            vec![
                Edit::json_removal(&json.root, entry.key_range.start)?,
                Edit::json_insertion(&json.file, permissions, &moved),
            ]
        }
    };
    Some(Fix::meant(format!("move it to `{place}`"), edits))
}

fn check_files(context: &Context) -> Vec<Finding> {
    let findings = context.misplaced_files.iter().map(|(span, place)| {
        let (name, text) = (paths::name(span.path()), &span.file.text);
        let (help, restricts) = match *place {
            layout::MCP_CONFIG => ("move it to the project's root".to_owned(), false),
            "permissions.deny" => (
                format!("write what must not be read as `Read(PATTERN)` in `{place}` of the settings"),
                SECRET_NAMES.iter().any(|secret| text.contains(secret)),
            ),
            _ => (
                format!("move its contents to `{place}` in the settings"),
                text.contains("\"PreToolUse\"") || text.contains("\"deny\""),
            ),
        };
        let consequence = if restricts { ", so it restricts nothing" } else { "" };
        let finding = Finding::new(
            &RULE,
            &Span::whole(span.path()),
            format!("Claude Code never reads {} here{consequence}", code(&name)),
        );
        finding.help(help).softened_if(!restricts)
    });
    findings.collect()
}
