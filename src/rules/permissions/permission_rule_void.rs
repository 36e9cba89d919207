use super::judged::{Rewording, RuleFile, subject};
use crate::host::PERMISSIONS;
use crate::host::permissions::language::{self, Coverage};
use crate::host::permissions::{Access, Flaw, List, PermissionRule, Target};
use crate::host::{Mistake, Offered, ToolEntry, ToolName};
use crate::rules::prelude::*;

declare_rule! {
    id: "permission-rule-void",
    group: Permissions,
    severity: Error,
    checks: [Context(check_settings), Skill(check_skill)],
}

fn check_settings(context: &Context) -> Vec<Finding> {
    RuleFile::of_settings(context).flat_map(|file| findings(&file)).collect()
}

/// A skill's list is often another product's, which is one mistake however many names it has.
fn check_skill(skill: &Skill, context: &Context) -> Vec<Finding> {
    let mut merged: Vec<Finding> = Vec::new();
    for finding in findings(&RuleFile::of_skill(skill, context)) {
        let is_alike = |first: &&mut Finding| {
            first.severity == finding.severity
                && first.fix.is_none()
                && finding.fix.is_none()
                && first.label == finding.label
        };
        match merged.iter_mut().rev().take(8).find(is_alike) {
            Some(first) if first.related.len() < 8 => *first = first.clone().related([&finding.span], "nor does this"),
            Some(_) => {}
            None => merged.push(finding),
        }
    }
    merged
}

fn findings(file: &RuleFile) -> Vec<Finding> {
    file.rules.iter().filter_map(|rule| finding(rule, file)).collect()
}

fn finding(rule: &PermissionRule, file: &RuleFile) -> Option<Finding> {
    let name = rule.text.split('(').next().filter(|name| !PERMISSIONS.rules_without_tool.contains(name))?;
    let (cause, mistake) = match (rule.flaw(), ToolName::of(name, &file.session.extensions)) {
        (Some(Flaw::NotATool), ToolName::Configured(_)) => return None,
        (Some(flaw), _) => {
            (flaw.what(), (flaw == Flaw::NotATool).then(|| Mistake::of(name.trim_end_matches([' ', ':', '*']))))
        }
        (None, ToolName::Known { tool, .. }) if tool.offered == Offered::Retired => {
            let help = tool
                .successor
                .as_ref()
                .map_or("remove it".to_owned(), |successor| format!("remove it; `{successor}` does its work now"));
            return Some(new(rule, "this tool is retired").help(help).noted_if(true));
        }
        (None, ToolName::Unknown) if !name.contains('*') && !name.starts_with("mcp__") => {
            (Flaw::NotATool.what(), Some(Mistake::of(name)))
        }
        (None, _) => return None,
    };
    let rewording = rewording(rule, name, mistake.as_ref());
    let meant = rewording.as_ref().map(|rewording| rewording.applied_to(rule));
    let is_done_elsewhere = meant.as_ref().is_some_and(|meant| is_done_elsewhere(rule, meant, file));
    // A capitalised name that is like no tool may be a new one.
    let may_be_new = rule.flaw().is_none() && mistake == Some(Mistake::Unfamiliar);
    let help = match (&meant, rule.flaw()) {
        _ if is_done_elsewhere => "remove it: its work is done without it".to_owned(),
        (Some(meant), _) => format!("write {}", command(meant)),
        (None, Some(Flaw::GlobInAllow)) => "name each tool or MCP server".to_owned(),
        (None, Some(Flaw::TakesNoSpecifier)) => "name the tool alone, or an MCP tool as `mcp__server__tool`".to_owned(),
        (None, Some(Flaw::NeedsDomain)) => {
            "write `WebFetch(domain:HOST)`; a rule cannot name a path on a site".to_owned()
        }
        (None, Some(Flaw::TooLong)) => "shorten it with `*`".to_owned(),
        _ if may_be_new => "remove it, or if the tool is new, add it to `known-tools`".to_owned(),
        _ => "write the tool and then its pattern, as in `Bash(npm test *)`, `Read(.env)` or `mcp__server`".to_owned(),
    };
    // `Bash:*` would start to allow everything, which is not for a fix to decide.
    let is_blanket = rule.list == List::Allow && name.ends_with(":*");
    let fix = if is_done_elsewhere || is_blanket { None } else { rewording.and_then(|rewording| rewording.fix(rule)) };
    let finding = new(rule, &cause).help(help).fix(fix).softened_if(may_be_new || rule.flaw() == Some(Flaw::TooLong));
    Some(finding.noted_if(is_done_elsewhere || (may_be_new && rule.list == List::Allow)))
}

fn new(rule: &PermissionRule, cause: &str) -> Finding {
    let consequence = match rule.list {
        List::Allow => "approves nothing",
        List::Ask => "asks about nothing",
        List::Deny => "denies nothing",
    };
    let finding = Finding::new(&RULE, &rule.span, format!("{} {consequence}", command(&rule.text)));
    finding.label(cause.to_owned()).subject(subject(rule)).softened_if(rule.list == List::Allow)
}

/// The one right way to write the rule, where there is one.
fn rewording(rule: &PermissionRule, name: &str, mistake: Option<&Mistake>) -> Option<Rewording> {
    if let Some(mistake) = mistake {
        let bare = name.trim_end_matches([' ', ':', '*']);
        let tool = CATALOG.tool(bare).map(|(tool, _)| tool).or(mistake.meant())?;
        // A rule for a retired tool would be as void as this one.
        let successor = CATALOG.tool(tool).and_then(|(_, known)| known.successor.as_deref());
        return Some(Rewording::new(name, successor.unwrap_or(tool)));
    }
    match rule.flaw()? {
        Flaw::NeverConsulted(access) => Some(Rewording::new(name, access.to_string())),
        Flaw::NamesSubject(parameter) => Some(Rewording::new(format!("{parameter}:"), "")),
        Flaw::Unclosed if !rule.text.contains(')') => Some(Rewording::new(&rule.text, format!("{})", rule.text))),
        Flaw::NeedsDomain => {
            let written = rule.specifier()?;
            let host = written.split_once("://").map_or(written, |(_, rest)| rest).trim_end_matches(['/', '*', ':']);
            let is_host =
                host.contains('.') && host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-*".contains(&byte));
            is_host.then(|| Rewording::new(format!("({written})"), format!("(domain:{host})")))
        }
        _ => None,
    }
}

fn is_done_elsewhere(rule: &PermissionRule, meant: &str, file: &RuleFile) -> bool {
    let place = &file.session.place;
    let meant = PermissionRule::new(ToolEntry { text: meant.to_owned(), span: rule.span.clone() }, rule.list, None);
    let is_free = matches!(&meant.target, Target::Path(Access::Read, pattern) if rule.list == List::Allow && pattern.sample(place).starts_with(&place.cwd));
    let rules = file.in_force(rule.list);
    let has_twin = language::rule_for_sample(&meant, rules, place).is_some();
    is_free
        || (meant.flaw().is_none()
            && has_twin
            && matches!(language::coverage(&meant, &[rules], place), Coverage::Covered))
}
