use std::sync::{Arc, LazyLock, OnceLock};

use super::judged::RuleFile;
use crate::host::PERMISSIONS;
use crate::host::permissions::{Call, List, RuleSet, Verdict};
use crate::rules::prelude::*;

declare_rule! {
    id: "allow-runs-anything",
    group: Permissions,
    severity: Warning,
    checks: [Context(check_settings), Skill(check_skill)],
}

/// Each runner's command, parsed when it is first needed.
static WITNESSES: LazyLock<Vec<(&str, OnceLock<Call>)>> =
    LazyLock::new(|| PERMISSIONS.runners.any_command.iter().map(|text| (*text, OnceLock::new())).collect());

fn check_settings(context: &Context) -> Vec<Finding> {
    let files = RuleFile::of_settings(context);
    files.filter_map(|file| finding(&file, &file.list(List::Allow).cloned().collect())).collect()
}

fn check_skill(skill: &Skill, context: &Context) -> Option<Finding> {
    skill.grants.iter().find(|rule| rule.tool == "Bash")?;
    finding(&RuleFile::of_skill(skill, context), &skill.grants)
}

fn finding(file: &RuleFile, allowed: &RuleSet) -> Option<Finding> {
    let (mut open, mut actor) = (Vec::new(), None);
    for (text, call) in WITNESSES.iter() {
        let Some(rule) = allowed.for_tool("Bash").or_else(|| allowed.for_command(text, |pattern| !pattern.is_exact()))
        else {
            continue;
        };
        let is_new = open.iter().all(|(known, _)| !Arc::ptr_eq(*known, rule));
        if is_new
            && actor.get_or_insert_with(|| file.actor()).decide(call.get_or_init(|| Call::command(text))).verdict
                == Verdict::Allow
        {
            open.push((rule, *text));
        }
    }
    open.sort_by_key(|(rule, _)| rule.span.range.start);
    let (rules, (first, witness)) = (open.iter().map(|(rule, _)| command(&rule.text)), open.first()?);
    let when = file.skill.map(|skill| format!(" while {} runs", title(skill))).unwrap_or_default();
    let message = format!("any command can run without a prompt{when}, through {}", all_of(rules));
    let mut finding = Finding::new(&RULE, &first.span, message).label(format!("this allows `{witness}`"));
    for (rule, witness) in open.iter().skip(1).take(4) {
        finding = finding.related([&rule.span], &format!("this allows `{witness}`"));
    }
    let help = match file.skill {
        Some(_) => {
            "`allowed-tools` approves, and restricts nothing: list only the commands that it needs, such as `Bash(git diff *)`"
        }
        None => "allow the scripts and subcommands that you need by name, such as `Bash(python3 -m pytest *)`",
    };
    Some(finding.help(help).subjects(open.iter().map(|(_, witness)| *witness)).noted_if(file.is_personal))
}
