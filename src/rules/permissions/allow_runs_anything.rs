use std::cell::OnceCell;

use super::judged::RuleFile;
use crate::capability::running_line;
use crate::host::permissions::{Call, List, PermissionRule, Target, Verdict};
use crate::rules::prelude::*;
use crate::syntax::prose;

declare_rule! {
    id: "allow-runs-anything",
    group: Permissions,
    severity: Warning,
    checks: [Context(check_settings), Skill(check_skill)],
}

/// One finding names so many rules.
const MOST_RULES: usize = 9;

fn check_settings(context: &Context) -> Vec<Finding> {
    let files = RuleFile::of_settings(context);
    files.filter_map(|file| finding(&file)).collect()
}

fn check_skill(skill: &Skill, context: &Context) -> Option<Finding> {
    skill.grants.iter().find(|rule| rule.tool == "Bash")?;
    finding(&RuleFile::of_skill(skill, context))
}

/// Lines that the rule matches, and with which the catalog says that any command can be run.
fn witnesses(rule: &PermissionRule, file: &RuleFile) -> Vec<String> {
    match &rule.target {
        Target::Command(pattern) if !pattern.is_exact() => {
            // A witness repeats the rule's words, so a rule that may hold a secret gets none.
            let usages = rule.usages().iter().filter(|usage| crate::text::masked(&usage.stem()) == usage.stem());
            usages.filter_map(|usage| running_line(usage, pattern, &file.session.place)).collect()
        }
        _ if rule.names_tool("Bash") => vec!["bash -c id".to_owned()],
        _ => Vec::new(),
    }
}

fn elevates(rule: &PermissionRule) -> bool {
    rule.usages().iter().any(|usage| usage.is_open && usage.program.is_some_and(|program| program.elevates))
}

fn finding(file: &RuleFile) -> Option<Finding> {
    let actor = OnceCell::new();
    let is_allowed =
        |text: &String| actor.get_or_init(|| file.actor()).decide(&Call::command(text)).verdict == Verdict::Allow;
    let mut rules: Vec<_> = file.list(List::Allow).filter(|rule| rule.tool == "Bash").collect();
    rules.sort_by_key(|rule| !elevates(rule));
    let open = rules
        .into_iter()
        .filter_map(|rule| Some((rule, crate::text::verbatim(&witnesses(rule, file).into_iter().find(is_allowed)?))));
    let open: Vec<_> = open.take(MOST_RULES).collect();
    let (rules, (first, witness)) = (open.iter().map(|(rule, _)| command(&rule.text)), open.first()?);
    let when = file.skill.map(|skill| format!(" while {} runs", title(skill))).unwrap_or_default();
    let message = format!("any command can run without a prompt{when}, through {}", all_of(rules));
    let mut finding = Finding::new(&RULE, &first.span, message).label(format!("this allows {witness}"));
    for (rule, witness) in open.iter().skip(1).take(4) {
        finding = finding.related([&rule.span], &format!("this allows {witness}"));
    }
    let help = match file.skill {
        Some(_) => {
            "`allowed-tools` approves, and restricts nothing: list only the commands that it needs, such as `Bash(git diff *)`"
        }
        None => "allow the scripts and subcommands that you need by name, such as `Bash(python3 -m pytest *)`",
    };
    // `deny-bypassable` reports the deny rules that settings undo, but it does not look at skills.
    let undoes_rules = file.skill.is_some() && !file.session.settings.rules(List::Deny).is_empty();
    let grants_for_nothing = open.iter().any(|(rule, _)| rule.names_tool("Bash"))
        && file
            .skill
            .is_some_and(|skill| skill.injected.is_empty() && !prose::speaks_of_commands(skill.prompt().text()));
    let loses_something =
        undoes_rules || grants_for_nothing || (elevates(first) && !file.is_personal) || !file.session.launch.can_ask;
    let subjects = open.iter().map(|(_, witness)| witness.trim_matches('`'));
    Some(finding.help(help).subjects(subjects).noted_if(!loses_something))
}
