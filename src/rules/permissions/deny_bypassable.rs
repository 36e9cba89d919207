use super::judged::{RuleFile, subject};
use crate::capability::{Analyzer, Goal, Outcome, Reach};
use crate::groups::grouped;
use crate::host::permissions::{Call, CommandPattern, Ground, List, Reason, Target, Verdict};
use crate::host::permissions::{PermissionRule, language};
use crate::rules::prelude::*;
use crate::rules::wording::routes;
use crate::source::limits;
use crate::syntax::shell::{Construct, Line};
use std::sync::Arc;

use foldhash::HashMap;

declare_rule! {
    id: "deny-bypassable",
    group: Permissions,
    severity: Warning,
    risk: High,
    checks: [Context(check)],
}

/// Routes are sought for so many deny rules of each tool. `audit` tries more.
const SAMPLED: usize = 16;

fn check(context: &Context) -> Vec<Finding> {
    let mut findings = Vec::new();
    for file in RuleFile::of_settings(context).filter(|file| file.list(List::Deny).next().is_some()) {
        let by_spelling = by_spelling(&file);
        let told = |rule: &&Arc<PermissionRule>| by_spelling.iter().any(|finding| finding.span == rule.span);
        findings.extend(by_routes(&file, file.list(List::Deny).filter(|rule| !told(rule)).collect()));
        findings.extend(by_spelling);
    }
    findings
}

/// One finding for each cause, however many rules it undoes.
fn by_routes(file: &RuleFile, rules: Vec<&Arc<PermissionRule>>) -> Vec<Finding> {
    let (analyzer, actor, place) =
        (Analyzer::new(file.session, &file.context.sources), file.actor(), &file.session.place);
    let by_tool = grouped(rules, |rule| rule.tool.clone());
    let sampled = by_tool.iter().flat_map(|(_, rules)| rules.iter().filter(|rule| can_stop(rule)).take(SAMPLED));
    let bound = analyzer.bound(&actor);
    // Code that is planted in a file gets round every rule alike, and so do the read-only commands. One route proves each.
    let mut proven = HashMap::<String, Reach>::default();
    let got_round = sampled.filter_map(|rule| {
        let goal = analyzer.goals_past(rule).into_iter().next()?;
        let causes: Vec<_> = bound.causes(&goal).collect();
        let mut route_by = |is_baseline: bool| {
            causes.iter().filter(|cause| cause.is_baseline() == is_baseline).take(limits::ROUTE_TRIES).find_map(
                |cause| {
                    if let Some(known) = proven.get(&cause.identity()) {
                        return Some(known.clone());
                    }
                    let route = Reach::Open(bound.route(cause, &goal)?);
                    if is_baseline || cause.is_through_file() {
                        proven.insert(cause.identity(), route.clone());
                    }
                    Some(route)
                },
            )
        };
        // Every project without the sandbox has a way to read a denied file. It is told only if there is no other.
        match route_by(false) {
            Some(route) => Some((*rule, route, true)),
            None if matches!(goal, Goal::Effect(crate::capability::Effect::Read(_))) => {
                Some((*rule, route_by(true)?, false))
            }
            None => None,
        }
    });
    let by_cause = grouped(got_round, |(_, route, is_own)| {
        is_own.then(|| route.span().map(|span| (span.path().to_owned(), span.range.start)))
    });
    let findings = by_cause.into_iter().filter_map(|(_, members)| {
        let (rule, route, is_own) = members.first()?;
        let names = all_of(members.iter().map(|(rule, ..)| command(&rule.text)));
        let message = format!("{names} can be got round with nobody's approval: {}", routes::explain(route, place));
        let call = language::samples(rule, place).first()?.written(place);
        let finding = Finding::new(&RULE, &rule.span, message)
            .label("this stops only the plain call")
            .related(route.span(), "this opens the route");
        let help = format!("`lineup-lint harden` with {} proposes a change that closes it", command(&call));
        let is_news = *is_own && !members.iter().all(|(rule, route, _)| is_other_tool_by_choice(rule, route));
        let finding = finding.help(help).subject(subject(rule)).noted_if(!is_news || is_personal(file, route));
        if !is_news {
            return Some(finding);
        }
        let Some(cause) = route.span() else { return Some(finding) };
        let is_combined = route.grounds().filter_map(|ground| ground.span.as_ref()).any(|span| span != cause)
            && route.steps().len() > 1;
        let risk = risk(
            file,
            rule,
            cause,
            routes::explain(route, place),
            if is_combined { RiskLevel::Medium } else { RiskLevel::High },
        );
        Some(Finding { risk, ..finding })
    });
    findings.collect()
}

/// A rule for `a && b` matches no call, which `permission-rule-misses` reports.
fn can_stop(rule: &PermissionRule) -> bool {
    let spans_commands = |pattern: &CommandPattern| {
        let sample = pattern.sample();
        !pattern.is_exact() && sample.contains(['&', ';', '|']) && Line::parse(&sample).has(Construct::Sequence)
    };
    !rule.is_negation() && !rule.command_pattern().is_some_and(spans_commands)
}

/// An author who denies `Edit` and allows `Write`, each by its bare name, has chosen between the tools.
fn is_other_tool_by_choice(denial: &PermissionRule, route: &Reach) -> bool {
    let can = |rule: &PermissionRule| CATALOG.tool(&rule.tool).map(|(_, tool)| tool.can);
    let is_bare = |rule: &PermissionRule| rule.specifier().is_none();
    let is_sibling = |ground: &Ground| matches!(&ground.reason, Reason::Rule(allowed) if is_bare(allowed) && can(allowed) == can(denial));
    is_bare(denial) && route.steps().len() == 1 && route.grounds().any(is_sibling)
}

/// `None` where the allowance gives any code, which `audit` shows as the graver risk.
fn risk(file: &RuleFile, rule: &PermissionRule, allowance: &Span, how: String, level: RiskLevel) -> Option<Box<Risk>> {
    let mut any_code = file.context.exposures(Outcome::AnyCode).into_iter().filter(|exposed| exposed.is_proven());
    if any_code.any(|exposed| exposed.lines.iter().any(|(span, _)| span == allowance)) {
        return None;
    }
    let remedy = if level == RiskLevel::High {
        "lineup-lint harden"
    } else {
        "turn on the sandbox, which enforces deny rules on every program"
    };
    let risk = Risk::new(level, "The project's own allow rules get round its deny rules", remedy)
        .in_session(&file.session.launch.id);
    Some(Box::new(
        risk.caused_by(allowance, how).caused_by(&rule.span, format!("{} does not stop that", command(&rule.text))),
    ))
}

/// Whether one person's own file opens the route, or holds the rule.
fn is_personal(file: &RuleFile, route: &Reach) -> bool {
    let is_shared = |path: &std::path::Path| {
        path.starts_with(&file.session.place.cwd) && !file.context.personal_settings.iter().any(|own| own == path)
    };
    file.is_personal || route.span().is_some_and(|span| !is_shared(span.path()))
}

fn by_spelling(file: &RuleFile) -> Vec<Finding> {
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
        let how = format!("{} allows {witness}", command(&approval.text));
        let finding = Finding { risk: risk(file, rule, &approval.span, how, RiskLevel::High), ..finding };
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
    let mut spellings = crate::capability::respellings(denied);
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
