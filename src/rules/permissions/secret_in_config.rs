use std::sync::Arc;

use crate::host::permissions::PermissionRule;
use crate::rules::prelude::*;
use crate::source::{File, git};
use crate::syntax::Node;
use crate::text::{credential_in, credential_named};

declare_rule! {
    id: "secret-in-config",
    group: Permissions,
    severity: Warning,
    checks: [Context(check_json), Fields(check_document), Skill(check_skill)],
}

/// The keys, at any depth, whose values are given to a program or a server.
const CARRIERS: [&str; 4] = ["env", "headers", "args", "url"];

fn check_json(context: &Context) -> Vec<Finding> {
    let mut findings: Vec<_> = context.settings_files.iter().flat_map(|file| &file.rules).filter_map(in_rule).collect();
    let settings = context.settings_files.iter().filter_map(|file| file.json.as_ref());
    for json in
        settings.chain(context.mcp_config.iter().flatten()).filter(|json| paths::extension(&json.file.path) == "json")
    {
        findings.extend(in_shared_file(&json.file, &json.root, context));
    }
    for server in context.plugins.iter().flat_map(|plugin| &plugin.servers) {
        findings.extend(server.definition.iter().flat_map(|node| in_shared_file(&server.span.file, node, context)));
    }
    findings
}

fn check_document(document: &Document, context: &Context) -> Vec<Finding> {
    in_shared_file(&document.file, &document.frontmatter.root, context)
}

fn check_skill(skill: &Skill, _: &Context) -> Vec<Finding> {
    skill.grants.iter().filter_map(in_rule).collect()
}

/// Claude Code saves an approved command as it was typed, so a rule counts even in a personal file.
fn in_rule(rule: &Arc<PermissionRule>) -> Option<Finding> {
    let kind = credential_in(&rule.text)?;
    let finding =
        Finding::new(&RULE, &only(&rule.span, ""), format!("this {} rule holds {kind} in plain text", rule.list));
    Some(finding.help("revoke it, remove the rule, and give the command the new one through a variable").subject(kind))
}

fn in_shared_file(file: &Arc<File>, root: &Node, context: &Context) -> Vec<Finding> {
    let mut found = Vec::new();
    search(root, "", false, &mut found);
    if found.is_empty() || file.real_path().is_none() || context.is_personal(&file.path) || git::ignores(&file.path) {
        return Vec::new();
    }
    let findings = found.into_iter().map(|(name, start, kind)| {
        let finding = Finding::new(
            &RULE,
            &file.span(start..start),
            format!("everyone who can read the repository has {kind} from {}", command(name)),
        );
        finding
            .help("revoke it, since git keeps it in the history, and have the new one come from the environment")
            .subject(crate::text::masked(name))
    });
    findings.collect()
}

/// Adds the key, the place and the kind of each credential under `node`.
fn search<'a>(node: &'a Node, key: &'a str, is_carried: bool, found: &mut Vec<(&'a str, usize, &'static str)>) {
    if let Some(text) = node.text()
        && is_carried
    {
        found.extend(
            credential_in(text).or_else(|| credential_named(key, text)).map(|kind| (key, node.range.start, kind)),
        );
    }
    for item in node.items() {
        search(item, key, is_carried, found);
    }
    for entry in node.entries() {
        search(&entry.node, &entry.key, is_carried || CARRIERS.contains(&entry.key.as_str()), found);
    }
}
