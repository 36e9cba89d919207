use foldhash::HashSet;

use super::judged::RuleFile;
use crate::capability::{Outcome, running_line};
use crate::groups::grouped;
use crate::host::permissions::{Call, List, PermissionRule, Reason, Target, Verdict};
use crate::host::{ACTION, SessionId};
use crate::project::{Certainty, Exposed};
use crate::rules::prelude::*;
use crate::rules::wording::exposures::{as_help, how, name_of, remedy_for, subject_of};
use crate::syntax::prose;
use crate::text::{masked, verbatim};

declare_rule! {
    id: "allow-runs-anything",
    group: Permissions,
    severity: Warning,
    risk: High,
    checks: [Context(check_sessions), Context(check_needless_grants), Skill(check_skill)],
}

/// One finding for each file, however many of its lines give any code. A session that anyone can start has its own rule.
fn check_sessions(context: &Context) -> Vec<Finding> {
    let direct = context
        .exposures(Outcome::AnyCode)
        .into_iter()
        .filter(|exposed| exposed.certainty == Certainty::Direct && !exposed.is_public);
    let causes = direct.filter_map(|exposed| Some((exposed.main_line()?, exposed)));
    let by_file = grouped(causes, |((span, _), exposed)| {
        (exposed.fork_checkout().unwrap_or(span).path().to_owned(), exposed.fork_checkout().is_some())
    });
    by_file.into_iter().filter_map(|(_, causes)| of_file(causes, context)).collect()
}

fn of_file(mut causes: Vec<(&(Span, Reason), &Exposed)>, context: &Context) -> Option<Finding> {
    // An exception for one rule leaves the file's other rules to be reported.
    let is_waived =
        |(span, reason): &(Span, Reason)| context.config().waives_subject(&RULE, span.path(), &subject_of(reason));
    if !causes.iter().all(|(line, _)| is_waived(line)) {
        causes.retain(|(line, _)| !is_waived(line));
    }
    let (_, first) = causes.first()?;
    let (fork, remedy) = (first.fork_checkout(), remedy_for(Outcome::AnyCode, first, context));
    let title = match first.session {
        _ if fork.is_some() => "A pull request's own code runs in a workflow that holds secrets",
        SessionId::Ci(_) => "Claude can run any program in a workflow that nobody watches",
        _ => "Claude can run any program without asking",
    };
    // With no argument, `harden` changes only what makes a high risk. `any-code` would also close the lesser ways.
    let mut risk = Risk::new(RiskLevel::High, title, remedy.replace("harden any-code", "harden"));
    risk = causes.iter().fold(risk, |risk, (_, exposed)| risk.in_session(&exposed.session));
    risk = fork.into_iter().fold(risk, |risk, checkout| risk.caused_by(checkout, "this checks out that code"));
    let mut seen = HashSet::default();
    causes.retain(|((span, _), _)| seen.insert((span.path(), span.range.start)));
    causes.sort_by_key(|((span, _), _)| span.range.start);
    for ((span, reason), exposed) in &causes {
        risk = risk.caused_by(span, format!("{} {}", name_of(reason), how(exposed)));
    }

    let ((span, _), first) = causes.first()?;
    if let Some(checkout) = fork {
        let finding = Finding::new(&RULE, checkout, "a pull request's own code runs in this job, which holds secrets")
            .label("this checks it out");
        return Some(
            finding
                .related(causes.iter().take(3).map(|((span, _), _)| span), "this runs it")
                .help(as_help(&risk.remedy))
                .risk(risk),
        );
    }
    let mut seen = HashSet::default();
    let names = all_of(causes.iter().map(|((_, reason), _)| name_of(reason)).filter(|name| seen.insert(name.clone())));
    let mut finding = Finding::new(&RULE, span, format!("any command can run without a prompt, through {names}"))
        .label(format!("this {}", how(first)));
    for ((span, _), exposed) in causes.iter().skip(1).take(4) {
        finding = finding.related([span], &format!("this {}", how(exposed)));
    }
    let help = match as_help(&risk.remedy) {
        help if help.starts_with('`') => format!("allow only the exact commands that you need; {help}"),
        help => help,
    };
    let subjects = causes.iter().map(|((_, reason), _)| subject_of(reason));
    Some(
        finding
            .help(help)
            .subjects(subjects)
            .noted_if(context.is_personal(span.path()) || ACTION.is_compiled(span.path()))
            .risk(risk),
    )
}

/// A skill that grants all of Bash, and orders no command, loses nothing without that grant. One warning is enough for a
/// project, and it takes the place of that skill's note.
fn check_needless_grants(context: &Context) -> Option<Finding> {
    let is_needless = |skill: &&Skill| {
        skill.grants.iter().any(|rule| rule.names_tool("Bash"))
            && skill.injected.is_empty()
            && !prose::speaks_of_commands(skill.prompt().text())
    };
    let mut findings = context.skills().filter(is_needless).filter_map(|skill| check_skill(skill, context));
    let (first, others) = (findings.next()?, Vec::from_iter(findings.take(3).map(|other| other.span)));
    Some(Finding { severity: RULE.severity, ..first }.related(&others, "so does this one"))
}

/// A person starts the skill and so approves its grants, which makes this a lesser risk than a rule in the settings.
fn check_skill(skill: &Skill, context: &Context) -> Option<Finding> {
    skill.grants.iter().find(|rule| rule.tool == "Bash" && !rule.is_exact_command())?;
    let is_own = |exposed: &Exposed| {
        exposed.certainty == Certainty::Direct && exposed.lines.iter().any(|(span, _)| span.path() == skill.file.path)
    };
    if context.exposures(Outcome::AnyCode).into_iter().any(is_own) {
        return None;
    }
    let file = RuleFile::of_skill(skill, context);
    let is_allowed = |line: &String| file.actor().decide(&Call::command(line)).verdict == Verdict::Allow;
    let rules = file.list(List::Allow).filter(|rule| rule.tool == "Bash");
    let open: Vec<_> =
        rules.filter_map(|rule| Some((rule, witnesses(rule, &file).into_iter().find(is_allowed)?))).collect();
    let (first, witness) = open.first()?;
    let names = all_of(open.iter().map(|(rule, _)| command(&rule.text)));
    let help = "`allowed-tools` approves, and restricts nothing: list only the commands that it needs, such as `Bash(git diff *)`";
    let risk = Risk::new(
        RiskLevel::Medium,
        "Once a person starts one of these skills, Claude can run any program without asking",
        "list only the commands that each skill needs in its `allowed-tools`",
    );
    let finding = Finding::new(
        &RULE,
        &first.span,
        format!("any command can run without a prompt while {} runs, through {names}", title(skill)),
    );
    let finding = finding
        .label(format!("this allows {}", verbatim(witness)))
        .help(help)
        .subjects(open.iter().map(|(rule, _)| masked(&rule.text)));
    Some(finding.noted_if(true).risk(risk.in_session(SessionId::Terminal).caused_by(&first.span, names)))
}

/// Lines that the rule matches, and with which the catalog says that any command can be run.
fn witnesses(rule: &PermissionRule, file: &RuleFile) -> Vec<String> {
    match &rule.target {
        Target::Command(pattern) if !pattern.is_exact() => {
            // A witness repeats the rule's words, so a rule that may hold a secret gets none.
            let usages = rule.usages().iter().filter(|usage| masked(&usage.stem()) == usage.stem());
            usages.filter_map(|usage| running_line(usage, pattern, &file.session.place)).collect()
        }
        _ if rule.names_tool("Bash") => vec!["bash -c id".to_owned()],
        _ => Vec::new(),
    }
}
