//! The narrowest allow rules that end a prompt, and the outcomes that they would give.
//!
//! For `npm test > out.txt` those are `Bash(npm test)` and `Edit(./out.txt)`. Every proposal is put to `decide`, so a
//! prompt that no rule can end, such as one for a protected path, gets none.

use crate::capability::{Analyzer, Exposure, Outcome, Reach};
use crate::host::permissions::{Access, Actor, Call, Invocation, Place, Reason, Verdict, host_of};
use crate::host::{Launch, Session};
use crate::source::{Sources, limits};
use crate::syntax::shell::Line;

pub struct ToAllow {
    pub rules: Vec<String>,
    pub opened: Opened,
}

/// What some new rules may give.
pub struct Opened {
    pub outcomes: Vec<Outcome>,
    /// What is allowed already, if they give any code only together with that.
    pub together_with: Option<Reason>,
}

/// `None` if the call does not ask, or if no rule can end its prompt.
pub fn to_allow(actor: &Actor, call: &Call, sources: &Sources) -> Option<ToAllow> {
    let (session, place) = (actor.session, &actor.session.place);
    let ends_prompt =
        |rules: &[String]| actor.in_session(&session.allowing(rules)).decide(call).verdict == Verdict::Allow;
    if !actor.decide(call).would_ask() {
        return None;
    }
    let mut rules = match call {
        Call::Command { tool, line, .. } => rules_for_line(tool, line, place),
        Call::File { access, path, .. } => vec![place.rule_for(*access, path)],
        Call::Fetch(url) => vec![format!("WebFetch(domain:{})", host_of(url))],
        Call::Agent(_) | Call::Skill(_) | Call::Plain(_) => vec![call.written(place)],
    };
    if !ends_prompt(&rules) {
        return None;
    }
    for at in (0..rules.len()).rev() {
        let fewer = [&rules[..at], &rules[at + 1..]].concat();
        if ends_prompt(&fewer) {
            rules = fewer;
        }
    }
    let with_rules = session.allowing(&rules);
    Some(ToAllow { opened: opened(&actor.in_session(&with_rules), &rules, sources), rules })
}

/// Every rule that may help. The later ones are dropped first if they are needless.
fn rules_for_line(tool: &str, line: &Line, place: &Place) -> Vec<String> {
    let (mut commands, mut reads, mut writes) = (Vec::new(), Vec::new(), Vec::new());
    let exact = |text: &str| format!("{tool}({})", text.trim());
    for command in line.commands.iter().take(limits::EXPLAINED_COMMANDS) {
        commands.push(exact(&Invocation::new(line, command).for_allowing().written()));
        let targets = command.redirections.iter().map(|redirection| &redirection.target);
        let operands =
            command.words.iter().skip(1).filter(|word| word.text.contains('/') && !word.text.contains("://"));
        for path in targets.chain(operands).take(limits::EXPLAINED_COMMANDS / 4).map(|word| place.resolve(&word.text)) {
            reads.push(place.rule_for(Access::Read, &path));
            writes.push(place.rule_for(Access::Edit, &path));
        }
    }
    [commands, reads, writes, vec![exact(&line.text)]].concat()
}

/// The outcomes that some of the rules from [`Session::allowing`] are a cause of. Any code stands for all the others.
pub(super) fn opened(actor: &Actor, rules: &[String], sources: &Sources) -> Opened {
    let session: &Session = actor.session;
    let analyzer = Analyzer::new(session, sources);
    let bound = analyzer.bound(actor);
    let is_added = |reason: &Reason| matches!(reason, Reason::Rule(rule) if rule.span.path().as_os_str() == Launch::ADDED_RULES && rules.contains(&rule.text));
    let own = |outcome: Outcome| {
        let mut exposures = bound.exposures(&analyzer.goals_of(outcome));
        exposures.retain(|exposure| exposure.cause.grounds().iter().any(|ground| is_added(&ground.reason)));
        exposures
    };
    let any_code = own(Outcome::AnyCode);
    if !any_code.is_empty() {
        let partner = |exposure: &Exposure| {
            let mut reasons = exposure.cause.grounds().into_iter().map(|ground| ground.reason);
            let is_allowance =
                |reason: &Reason| matches!(reason, Reason::Rule(_) | Reason::Mode(_) | Reason::RunsByItself(_));
            reasons.find(|reason| exposure.cause.is_through_file() && is_allowance(reason) && !is_added(reason))
        };
        let partners: Option<Vec<_>> = any_code.iter().map(partner).collect();
        return Opened { outcomes: vec![Outcome::AnyCode], together_with: partners.into_iter().flatten().next() };
    }
    let gives = |outcome: &Outcome| {
        // Without the sandbox every project can read any file, so a rule that only may read one adds nothing.
        let needs_route = *outcome == Outcome::Credentials && session.sandbox().is_none();
        own(*outcome).iter().any(|exposure| !needs_route || matches!(bound.evidence(exposure), Reach::Open(_)))
    };
    Opened { outcomes: Outcome::ALL.into_iter().skip(1).filter(gives).collect(), together_with: None }
}
