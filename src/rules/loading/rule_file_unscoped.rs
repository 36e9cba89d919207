use std::sync::Arc;

use crate::host::Instructions;
use crate::host::frontmatter::{Frontmatter, Reading};
use crate::rules::prelude::*;
use crate::source::File;

declare_rule! {
    id: "rule-file-unscoped",
    group: Loading,
    severity: Warning,
    checks: [Context(check)],
}

/// What other products call `paths`.
const OTHER_KEYS: [&str; 6] = ["globs", "glob", "applyTo", "path", "files", "Paths"];

/// Rule files are converted together, so one finding is enough for a project.
fn check(context: &Context) -> Option<Finding> {
    let files = context
        .instructions
        .files
        .iter()
        .filter(|file| Instructions::is_rule_file(&file.path) && context.selection.covers(&file.path));
    let mut findings = files.filter_map(finding);
    let (first, others) = (findings.next()?, Vec::from_iter(findings.map(|other| other.span)));
    Some(first.related(&others, "so does this one"))
}

fn finding(file: &Arc<File>) -> Option<Finding> {
    let frontmatter = Frontmatter::read(file, &CATALOG.skill_fields);
    let message = "this rule file loads in every session, and not only for the files that it names";
    if let Reading::Unparsable(error) = &frontmatter.reading {
        let names_files = file.slice(frontmatter.range.clone()).contains("paths");
        let finding = Finding::new(&RULE, &file.span(error.offset..error.offset), message)
            .label("the frontmatter is not valid YAML");
        return names_files.then(|| finding.help("put each pattern in quotes, as in `- \"**/*.ts\"`"));
    }
    if frontmatter.entry("paths").is_some()
        || frontmatter.root.get("alwaysApply").and_then(|node| node.bool()) == Some(true)
    {
        return None;
    }
    let narrows = |pattern: &&str| !matches!(pattern.trim(), "" | "*" | "**" | "**/*");
    let entry = OTHER_KEYS
        .iter()
        .find_map(|key| frontmatter.entry(key))
        .filter(|entry| entry.node.texts().iter().any(narrows))?;
    let span = file.span(entry.key_range.clone());
    Some(
        Finding::new(&RULE, &span, message)
            .label("Claude Code does not read this key")
            .help(did_you_mean("paths"))
            .fix(replacing(&span, "paths")),
    )
}
