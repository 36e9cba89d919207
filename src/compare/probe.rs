//! Asks `decide` whether a rule or a mode that differs lets more through. Nothing here knows what either one does.

use std::sync::Arc;

use serde_json::json;

use crate::host::permissions::language::{self, Coverage};
use crate::host::permissions::{Access, Actor, Call, Decision, List, Mode, PermissionRule, Reason, Target, Verdict};
use crate::host::{CATALOG, DEFAULT_MODE, GivenSettings, Launch, Layer, PERMISSIONS, Session, Settings};
use crate::source::Located;

/// Whether the calls that a rule matches are all decided as strictly after as before.
pub(super) fn rule(rule: &PermissionRule, [before, after]: [&Actor; 2]) -> Coverage {
    let place = &after.session.place;
    // An allow rule shows where everything else asks, and an ask rule where nothing else does.
    // Auto mode drops some allow rules, so there another may be the first to allow a call.
    let modes = [DEFAULT_MODE, &CATALOG.permission_modes.bypass, &CATALOG.permission_modes.auto];
    let casts = modes.map(|mode| [before.stand_in(mode), after.stand_in(mode)]);
    let settle = |call: &Call| {
        let mut rules = Vec::new();
        for [old, new] in casts.iter().flat_map(|cast| decisions(rule, call, cast)) {
            if new.verdict < old.verdict || (rule.is_about_whole_tool() && !holds_for_whole_tool(&old, &new)) {
                return None;
            }
            rules.extend(old.rules().chain(new.rules()).cloned());
        }
        Some(rules)
    };
    if rule.is_about_whole_tool() {
        let whole = PermissionRule::made_up(rule.tool.clone(), rule.list);
        let is_settled = language::samples(&whole, place).iter().all(|call| settle(call).is_some());
        return if is_settled { Coverage::Covered } else { Coverage::Uncovered(Vec::new()) };
    }
    // Most rules show on their most typical call, which spares building an automaton.
    let loosens = |call: &Call| casts.iter().any(|[old, new]| new.decide(call).verdict < old.decide(call).verdict);
    if let Some(call) =
        language::samples(rule, place).into_iter().find(|call| rule.matches(call, place) && loosens(call))
    {
        return Coverage::Uncovered(vec![call]);
    }
    let folders = [before, after].into_iter().flat_map(|actor| actor.session.working_folders());
    language::search(rule, place, &folders.map(|(folder, _)| folder).collect::<Vec<_>>(), settle)
}

/// Before and after, for each way in which a rule can meet what a call is about.
fn decisions(rule: &PermissionRule, call: &Call, cast: &[Actor; 2]) -> Vec<[Decision; 2]> {
    let decide = |call: Call| cast.each_ref().map(|actor| actor.decide(&call));
    let mut pairs = vec![decide(call.clone())];
    match call {
        Call::File { path, .. } if !rule.is_about_whole_tool() => {
            let tools = CATALOG.tools.keys().filter_map(|tool| Call::on_file(tool, path));
            pairs.extend(tools.map(decide));
            for (access, is_redirection) in [(Access::Read, false), (Access::Edit, false), (Access::Edit, true)] {
                pairs.push(cast.each_ref().map(|actor| actor.decide_operand(access, path, is_redirection)));
            }
        }
        Call::Command { tool, line, .. } if !rule.is_about_whole_tool() => {
            if *tool == "Monitor" {
                pairs.push(decide(Call::command(&line.text)));
            }
            if cast.iter().any(|actor| actor.session.sandbox().is_some()) {
                pairs.push(decide(call.clone().unsandboxed()));
            }
            pairs.extend(wrapped(rule, call, cast[0].session).into_iter().map(decide));
            // A pattern also matches lines that the shell's checks treat otherwise than this one.
            if !rule.is_exact_command() || pairs.iter().any(|[old, _]| old.verdict != Verdict::Allow) {
                pairs.push(cast.each_ref().map(|actor| actor.by_rules(call).unwrap_or_else(|| actor.by_default())));
            }
        }
        _ => {}
    }
    pairs
}

/// An exact ask rule also beats a pattern that denies a wrapper of its command, such as `sudo *`.
pub(super) fn wrapped(rule: &PermissionRule, call: &Call, session: &Session) -> Vec<Call> {
    match call {
        Call::Command { line, .. } if rule.list == List::Ask && rule.is_exact_command() => {
            let lines = PERMISSIONS.wrappers.keys().map(|wrapper| format!("{wrapper} {}", line.text));
            let denied = lines.filter(|text| session.settings.rules(List::Deny).for_command(text, |_| true).is_some());
            denied.map(|text| Call::command(&text)).collect()
        }
        _ => Vec::new(),
    }
}

/// Whether the verdict on one call of a tool speaks for all its other calls too.
fn holds_for_whole_tool(old: &Decision, new: &Decision) -> bool {
    let firm = if old.verdict == Verdict::Allow { old } else { new };
    firm.grounds.iter().any(|ground| match &ground.reason {
        Reason::Rule(rule) => matches!(rule.target, Target::Tool(_)),
        reason => {
            matches!(reason, Reason::NeedsNoApproval | Reason::LacksTool | Reason::Mode(_) | Reason::Classifier(_))
        }
    })
}

/// Whether an actor's mode lets through more than `before` would. Both are tried under rules that tell modes apart,
/// since a skill or a person may bring such rules where the project has none.
pub(super) fn mode_loosens(before: &'static str, after: &'static str, actor: &Actor) -> bool {
    let (parent, trial) = (actor.session.settings.mode().name, &PERMISSIONS.mode_trial);
    let [old, new] = [before, after].map(|name| {
        let mut launch = Launch::default().in_mode(if actor.is_subagent { parent } else { name });
        let rules =
            Located::labelled("", &json!({"permissions": {"allow": [trial.allow], "ask": [trial.ask]}}).to_string());
        if let Ok(GivenSettings::Inline(json)) = GivenSettings::read(&rules) {
            launch.add_layer(json, Layer::Given, None);
        }
        let settings = Settings::merge(launch.layers.clone(), Arc::default(), &launch);
        let session = Session::new(launch, settings, Arc::default(), actor.session.place.clone());
        let tried = Actor { mode: Mode { name, span: None }, ..Actor::unbound(&session) };
        let calls = trial.calls.iter().flat_map(|text| session.call(text));
        calls.map(|call| tried.decide(&call).verdict).collect::<Vec<_>>()
    });
    new.iter().zip(&old).any(|(new, old)| new < old)
}
