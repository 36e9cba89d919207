use super::judged::{RuleFile, subject};
use crate::host::PERMISSIONS;
use crate::host::permissions::{Call, CommandPattern, List, Target, Verdict};
use crate::rules::prelude::*;

declare_rule! {
    id: "deny-bypassable",
    group: Permissions,
    severity: Warning,
    checks: [Context(check)],
}

fn check(context: &Context) -> Vec<Finding> {
    RuleFile::of_settings(context).flat_map(|file| findings(&file)).collect()
}

fn findings(file: &RuleFile) -> Vec<Finding> {
    let (actor, allowed) = (file.actor(), file.in_force(List::Allow));
    let (mut findings, mut by_blanket) = (Vec::new(), None::<Finding>);
    for rule in file.list(List::Deny).filter(|rule| rule.tool == "Bash") {
        let Target::Command(pattern) = &rule.target else { continue };
        let witnessed = respellings(pattern).into_iter().find_map(|text| {
            let approval = allowed.for_command(&text, |_| true).or_else(|| allowed.for_tool("Bash"))?;
            (actor.decide(&Call::command(&text)).verdict == Verdict::Allow).then_some((command(&text), approval))
        });
        let Some((witness, approval)) = witnessed else { continue };
        let is_blanket = approval.names_tool("Bash");
        // With all of Bash allowed, every deny rule has the same way round it.
        if let Some(first) = by_blanket.take_if(|_| is_blanket) {
            by_blanket = Some(if first.related.len() < 4 {
                first.related([&rule.span], "this can be got round too")
            } else {
                first
            });
            continue;
        }
        let program: Vec<_> = pattern.prefix().split(' ').take_while(|word| !word.starts_with('-')).take(2).collect();
        let ask = command(&format!("Bash({} *)", program.join(" ").trim()));
        let help = match pattern.stem().is_some_and(|stem| stem == program.join(" ")) {
            true => "allow the commands that you need by name".to_owned(),
            false => format!("allow the commands that you need by name, or add {ask} to `ask`"),
        };
        let finding = Finding::new(
            &RULE,
            &rule.span,
            format!("{witness} runs without a prompt, although it is meant to be denied"),
        )
        .label("and this does not match it")
        .related([&approval.span], &format!("this allows {witness}"))
        .help(help)
        .subject(subject(rule))
        .noted_if(file.context.personal_settings.iter().any(|path| path == approval.span.path()));
        if is_blanket { by_blanket = Some(finding) } else { findings.push(finding) }
    }
    findings.extend(by_blanket);
    findings
}

/// Other ways to write the command that the pattern is for, the most natural first.
fn respellings(pattern: &CommandPattern) -> Vec<String> {
    let denied = pattern.prefix().trim();
    let is_prefix_rule =
        pattern.is_exact() || pattern.stem().is_some() || pattern.sample().len() <= pattern.prefix().len() + 1;
    if denied.is_empty() || !is_prefix_rule || denied.contains(['\'', '"', '|', '>']) {
        return Vec::new();
    }
    let mut spellings = Vec::new();
    for [usual, other] in PERMISSIONS.runners.respellings.iter().rev() {
        let rest =
            denied.strip_prefix(usual.trim_end_matches(" $")).filter(|rest| rest.is_empty() || rest.starts_with(' '));
        if let Some(rest) = rest.filter(|rest| rest.is_empty() || other.contains('$')) {
            let operand = if rest.is_empty() && denied.starts_with("rm ") { " build" } else { rest };
            spellings.push(other.replace(" $", operand));
        }
    }
    // An exact rule misses the same command with anything after it.
    if pattern.is_exact()
        && denied.contains(' ')
        && denied.bytes().all(|byte| byte.is_ascii_alphabetic() || b" -".contains(&byte))
    {
        spellings.insert(
            0,
            format!(
                "{denied} {}",
                if denied.starts_with("git push") && !denied.contains("origin") { "origin" } else { "-v" }
            ),
        );
    }
    spellings
}
