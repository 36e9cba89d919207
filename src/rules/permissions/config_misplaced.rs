use crate::host::Home;
use crate::host::{JsonFile, Layer, SETTING_KEYS, SettingEffect, layout};
use crate::rules::prelude::*;
use crate::syntax::{Entry, Node};

declare_rule! {
    id: "config-misplaced",
    group: Permissions,
    severity: Error,
    checks: [Context(check_keys), Context(check_homes), Context(check_files), Context(check_rule_files)],
}

/// The mappings whose keys are checked. The sandbox has a rule of its own.
const PARENTS: [&str; 4] = ["permissions.", "autoMode.", "attribution.", "worktree."];
/// In an ignore file, these show that it is meant to keep something secret and not only out of the way.
const SECRET_NAMES: [&str; 6] = [".env", "secret", "credential", ".pem", ".key", "id_rsa"];

fn check_keys(context: &Context) -> Vec<Finding> {
    let mut findings = Vec::new();
    for file in context.settings_files.iter().filter(|file| !file.is_void) {
        let Some(json) = &file.json else { continue };
        let inside = |parent: &'static str| {
            let entries = json.root.get(parent.trim_end_matches('.')).map_or(&[][..], Node::entries);
            entries.iter().map(move |entry| (entry, parent))
        };
        let keys = json.root.entries().iter().map(|entry| (entry, "")).chain(PARENTS.into_iter().flat_map(inside));
        for (entry, parent) in keys {
            let finding = misplaced_key(json, entry, parent);
            findings.extend(if file.layer == Layer::Managed {
                in_policy(finding, json, entry, parent)
            } else {
                finding
            });
        }
    }
    findings
}

/// In a policy, a key that Claude Code does not read is a protection that does not exist.
fn in_policy(slip: Option<Finding>, json: &JsonFile, entry: &Entry, parent: &str) -> Option<Finding> {
    if let Some(finding) = slip {
        return Some(Finding { severity: RULE.severity, ..finding });
    }
    let key = format!("{parent}{}", entry.key);
    if !entry.key.starts_with(char::is_alphabetic)
        || SETTING_KEYS.misplaced.contains_key(key.as_str())
        || SETTING_KEYS.effect(&key) != SettingEffect::Unknown
        || SETTING_KEYS.containers.contains(&key.as_str())
    {
        return None;
    }
    let meant = crate::text::nearest(&key, SETTING_KEYS.known()).unwrap_or_default();
    let finding = Finding::new(
        &RULE,
        &json.file.span(entry.key_range.clone()),
        format!("Claude Code {} has no setting {}, so this enforces nothing", CATALOG.checked_on, code(&key)),
    );
    Some(
        finding
            .help(format!("{} If the key is newer than that, ignore this", did_you_mean(meant)))
            .subject(key)
            .softened_if(true),
    )
}

fn check_homes(context: &Context) -> Vec<Finding> {
    let mut findings = Vec::new();
    for file in context.settings_files.iter().filter(|file| !file.is_void) {
        let Some(json) = &file.json else { continue };
        for entry in json.root.entries() {
            let Some(home) = file.layer.home_of(&entry.key) else { continue };
            let place = match home {
                Home::Managed => "the managed settings",
                Home::User => "the user's or the managed settings",
                Home::Unshared => "settings.local.json, or the user's settings",
                Home::GlobalConfig => "~/.claude.json",
            };
            let message = format!("Claude Code never reads {} here", code(&entry.key));
            let finding = Finding::new(&RULE, &json.file.span(entry.key_range.clone()), message);
            let finding = finding.help(format!("move it to {place}")).subject(&entry.key);
            findings.push(finding.softened_if(true).noted_if(home == Home::GlobalConfig));
        }
    }
    findings
}

/// The key that this one is a slip for. With a value that would not suit that key, it is some other key.
fn slip(entry: &Entry, parent: &str) -> Option<String> {
    let siblings =
        || SETTING_KEYS.known().filter_map(|key| key.strip_prefix(parent)).filter(|key| !key.contains(['.', '$']));
    if !entry.key.starts_with(char::is_alphabetic) || siblings().any(|known| known == entry.key) {
        return None;
    }
    let meant = format!("{parent}{}", near_miss(&entry.key, siblings())?);
    let suits = parent == "permissions." || SETTING_KEYS.shape(&meant).is_none_or(|shape| shape.accepts(&entry.node));
    suits.then_some(meant)
}

fn misplaced_key(json: &JsonFile, entry: &Entry, parent: &str) -> Option<Finding> {
    let key = format!("{parent}{}", entry.key);
    let place =
        SETTING_KEYS.misplaced.get(key.as_str()).map(|place| place.to_string()).or_else(|| slip(entry, parent))?;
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
        _ if SETTING_KEYS.shape(&place).is_some_and(|shape| !shape.accepts(node))
            && !place.contains("permissions.allow")
            && !restricts =>
        {
            (format!("the setting for this is `{place}`, which takes another kind of value"), None)
        }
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
            _ if *place == name => ("move it to the project's root".to_owned(), false),
            _ if place.ends_with('/') => (format!("rename its folder to `{place}`"), false),
            _ if place.starts_with(layout::CONFIG_FOLDER) => (
                format!("save it as plain JSON in `{place}`"),
                text.contains("PreToolUse") || text.contains("\"deny\""),
            ),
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

fn check_rule_files(context: &Context) -> Option<Finding> {
    let (first, others) = context.instructions.misnamed.split_first()?;
    let names =
        if others.is_empty() { code(&paths::name(first)) } else { format!("the {} `.mdc` files", others.len() + 1) };
    let finding =
        Finding::new(&RULE, &Span::whole(first), format!("Claude Code never reads {names} in `.claude/rules`"));
    Some(finding.help("give rule files the extension `.md`, and write `paths` in place of `globs`").softened_if(true))
}
