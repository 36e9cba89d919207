use foldhash::HashSet;

use crate::host::permissions::{Actor, Call, List, PermissionRule, Target, Verdict};
use crate::programs::PROGRAMS;
use crate::project::CiSession;
use crate::rules::prelude::*;
use crate::syntax::orders::{self, Delivery};

declare_rule! {
    id: "workflow-needs-tool",
    group: Workflows,
    severity: Warning,
    checks: [Context(check), Context(check_results)],
}

fn check(context: &Context) -> Vec<Finding> {
    context.workflows.runs.iter().flat_map(findings).collect()
}

/// A prompt that asks for a comment or a commit, in a session with no tool for it.
fn check_results(context: &Context) -> Vec<Finding> {
    context.workflows.runs.iter().filter_map(undelivered).collect()
}

fn undelivered(run: &CiSession) -> Option<Finding> {
    let CiSession { step, session } = run;
    let prompt = step.prompt.as_ref().filter(|prompt| !prompt.text.trim_start().starts_with('/'))?;
    // A script or another server may deliver the result in a way of its own.
    let may_deliver = |rule: &std::sync::Arc<PermissionRule>| {
        rule.tool.starts_with("mcp__")
            || rule
                .usages()
                .iter()
                .any(|usage| usage.program.is_none() || usage.script().is_some() || usage.is_open_runner())
    };
    let is_unclear = !step.ignored.is_empty()
        || !session.launch.runner.unfollowed.is_empty()
        || session.settings.rules(List::Allow).iter().any(may_deliver);
    if is_unclear || step.answers_mentions || !findings(run).is_empty() {
        return None;
    }
    let (range, what, rule) =
        orders::deliveries(&prompt.text).into_iter().find_map(|(range, delivery)| match delivery {
            Delivery::Comment if run.posting().is_none() => Some((range, "a comment", "Bash(gh pr comment:*)")),
            Delivery::Commit if run.pushing().is_none() => Some((range, "a pushed commit", "Bash(git push:*)")),
            _ => None,
        })?;
    let message =
        format!("the prompt asks for {what}, but no tool that delivers one is allowed{}", in_session(session));
    let finding = Finding::new(&RULE, &prompt.slice(range).span(), message)
        .label("with a `prompt`, the action adds no tools of its own");
    Some(
        finding
            .help(format!("add a rule such as `{rule}` to `--allowedTools`, or set `track_progress: true`"))
            .subject(what),
    )
}

fn findings(CiSession { step, session }: &CiSession) -> Vec<Finding> {
    // A rule that is lost has a finding of its own, and a command at the start brings grants that may not be here to read.
    let Some(prompt) =
        step.prompt.as_ref().filter(|prompt| !prompt.text.trim_start().starts_with('/') && step.ignored.is_empty())
    else {
        return Vec::new();
    };
    let (actor, mut seen, mut findings) = (Actor::main(session), HashSet::default(), Vec::new());
    for ordered in orders::ordered_commands(&prompt.text) {
        let name = command_name(ordered);
        let is_allowed_in_part = session
            .settings
            .rules(List::Allow)
            .iter()
            .any(|rule| matches!(&rule.target, Target::Command(pattern) if pattern.prefix().starts_with(&name)));
        if name.is_empty() || is_allowed_in_part || !seen.insert(name.clone()) {
            continue;
        }
        let decisions = [ordered, &name].map(|text| actor.decide(&Call::command(text)));
        if decisions.iter().all(|decision| decision.verdict == Verdict::Deny) {
            let message = format!("the prompt orders {}, which is denied{}", command(&name), in_session(session));
            let finding = Finding::new(&RULE, &prompt.part(ordered).span(), message).subject(command(&name));
            findings.push(match decisions[1].rules().find(|rule| rule.list != List::Allow) {
                Some(rule) => {
                    finding.related([&rule.span], "this stops it").help("remove that rule, or reword the prompt")
                }
                None => finding
                    .label("nobody can be asked here, and the project's allow rules do not count")
                    .help(format!("add {} to `--allowedTools` in `claude_args`", command(&format!("Bash({name}:*)")))),
            });
        }
    }
    findings
}

/// A known program with its subcommands, such as `gh pr comment`. It is empty for other text, or a program alone.
fn command_name(text: &str) -> String {
    let mut name = String::new();
    for word in text.split(' ').take_while(|word| {
        word.starts_with(char::is_alphabetic)
            && word.chars().all(|letter| letter.is_alphanumeric() || "-:".contains(letter))
    }) {
        if !name.is_empty() && !PROGRAMS.takes_subcommand(&name) {
            break;
        }
        name = format!("{name} {word}").trim().to_owned();
    }
    if name.contains(' ') && !PROGRAMS.takes_subcommand(&name) { name } else { String::new() }
}
