use foldhash::HashMap;

use super::judged::{RuleFile, subject};
use crate::host::permissions::language::{self, Coverage};
use crate::host::permissions::{List, PermissionRule, Target};
use crate::rules::prelude::*;

declare_rule! {
    id: "permission-rule-shadowed",
    group: Permissions,
    severity: Warning,
    checks: [Context(check_settings), Skill(check_skill)],
}

fn check_settings(context: &Context) -> Vec<Finding> {
    RuleFile::of_settings(context).flat_map(|file| [shadowed(&file), repeated(&file)].concat()).collect()
}

fn check_skill(skill: &Skill, context: &Context) -> Vec<Finding> {
    shadowed(&RuleFile::of_skill(skill, context))
}

fn shadowed(file: &RuleFile) -> Vec<Finding> {
    let session = file.session;
    let stricter = [List::Deny, List::Ask].map(|list| session.settings.rules(list));
    if stricter.iter().all(|rules| rules.is_empty()) {
        return Vec::new();
    }
    // Ask rules reach neither these tools nor the shell's paths, which an allow rule for a path also opens.
    let asks_matter = |rule: &PermissionRule| {
        !matches!(rule.tool.as_str(), "Agent" | "Skill") && !matches!(rule.target, Target::Path(..))
    };
    let findings = file.list(List::Allow).filter_map(|rule| {
        let stricter = &stricter[..if asks_matter(rule) { 2 } else { 1 }];
        // Nearly every rule has a call that nothing takes, which is far cheaper to see than that none has.
        let winner = stricter.iter().find_map(|rules| language::rule_for_sample(rule, rules, &session.place))?;
        if !matches!(language::coverage(rule, stricter, &session.place), Coverage::Covered) {
            return None;
        }
        let fate = if winner.list == List::Deny { "denied" } else { "asked about" };
        let finding = Finding::new(
            &RULE,
            &rule.span,
            format!("{} allows nothing: all that it matches is {fate}", command(&rule.text)),
        )
        .related([&winner.span], "this wins, however specific the allow rule is")
        .help(format!("remove the allow rule, or narrow the {} rule", winner.list));
        Some(finding.subject(subject(rule)).noted_if(file.is_personal))
    });
    findings.collect()
}

fn repeated(file: &RuleFile) -> Vec<Finding> {
    let mut seen = HashMap::default();
    // `permission-rule-redundant` tidies the allow list.
    let findings = file
        .rules
        .iter()
        .filter(|rule| rule.list != List::Allow && rule.flaw().is_none() && !rule.is_negation())
        .filter_map(|rule| {
            let spelling = rule.text.strip_suffix(":*)").map_or_else(|| rule.text.clone(), |stem| format!("{stem} *)"));
            let first = seen.insert((rule.list, spelling), rule)?;
            let finding =
                Finding::new(&RULE, &rule.span, format!("{} is in `{}` twice", command(&rule.text), rule.list));
            Some(finding.related([&first.span], "first here").help("remove one").subject(subject(rule)).noted_if(true))
        });
    findings.collect()
}
