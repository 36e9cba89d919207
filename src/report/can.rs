//! The output of `can`.

use std::borrow::Cow;
use std::io::{self, Write};

use serde_json::{Value, json};

use super::excerpt::Excerpts;
use super::route;
use super::{Places, write_pretty, write_table};
use crate::capability::Analyzer;
use crate::host::hooks::guard;
use crate::host::permissions::{Actor, Call, Decision, Ground, Verdict};
use crate::host::{Session, SessionId};
use crate::rules::wording::Worded;
use crate::rules::wording::exposures::name_of;
use crate::rules::wording::routes;
use crate::source::{Sources, Span};
use crate::suggest::{ToAllow, to_allow};
use crate::text::{all_of, credential_in, masked, printable, shortened};

/// The verdicts of some actors on some calls.
pub struct Answers<'a> {
    pub actors: Vec<Actor<'a>>,
    /// With `--any-route`.
    pub analyzer: Option<Analyzer<'a>>,
    /// The actors' session in auto mode, if it is the terminal's and can start so.
    pub auto: Option<&'a Session>,
    /// Each as it was given.
    pub calls: Vec<(&'a str, Call)>,
    pub sources: &'a Sources,
    pub places: Places<'a>,
    pub has_color: bool,
}

impl<'a> Answers<'a> {
    pub fn write_details(&self, out: &mut dyn Write) -> io::Result<()> {
        for (actor, (text, call)) in
            self.actors.iter().flat_map(|actor| self.calls.iter().map(move |call| (actor, call)))
        {
            let decision = explained(actor, call);
            let (name, id) = (printable(&actor.name), &actor.session.launch.id);
            let session =
                if *id == SessionId::Terminal { String::new() } else { format!(" in {}", printable(&id.to_string())) };
            writeln!(out, "{}: {} for {name}{session}", decision.verdict, printable(&masked(text)))?;
            let rows = decision.parts.iter().map(|(part, decision)| {
                vec![decision.verdict.to_string(), shortened(&masked(part), 46).into_owned(), reasons(decision)]
            });
            write_table("  ", &rows.collect::<Vec<_>>(), out)?;

            let in_parts = decision.parts.iter().flat_map(|(_, part)| &part.grounds);
            let mut labels: Vec<(&Span, String)> = Vec::new();
            for (at, Ground { reason, span }) in decision.grounds.iter().chain(in_parts.clone()).enumerate() {
                let reason = reason.what();
                match span.as_ref().filter(|span| span.file.real_path().is_some()) {
                    Some(span) if labels.iter().all(|(known, _)| *known != span) => labels.push((span, reason)),
                    None if at < decision.grounds.len()
                        && in_parts.clone().all(|part| part.reason.what() != reason) =>
                    {
                        writeln!(out, "  {}", printable(&reason))?;
                    }
                    _ => {}
                }
            }
            if decision.verdict != Verdict::Deny
                && actor.session.sandbox().is_some()
                && matches!(call, Call::Command { .. })
            {
                writeln!(
                    out,
                    "  it would run {} the sandbox",
                    if actor.is_sandboxed(call) { "inside" } else { "outside" }
                )?;
            }
            if let Some(verdict) = self.looser_in_auto_mode(actor, call, &decision) {
                writeln!(
                    out,
                    "  in auto mode: {verdict}{}",
                    if verdict == Verdict::Unknown { ", since a classifier decides" } else { "" }
                )?;
            }
            for (event, span) in hooks(actor, call) {
                writeln!(
                    out,
                    "  a {event} hook sees the call first, and may change this ({})",
                    self.places.line(span)
                )?;
            }
            if let Some(analyzer) = &self.analyzer {
                route::write(&analyzer.bound(actor).reach_call(call), &actor.session.place, self.places, out)?;
            }
            if decision.would_ask() {
                self.write_way_out(actor, call, &decision, out)?;
            }
            let labels: Vec<_> = labels.iter().map(|(span, reason)| (*span, reason.as_str())).collect();
            if labels.is_empty() {
                writeln!(out)?
            } else {
                Excerpts::write_labels(&labels, self.places, self.has_color, out)?
            }
        }
        Ok(())
    }

    fn write_way_out(&self, actor: &Actor, call: &Call, decision: &Decision, out: &mut dyn Write) -> io::Result<()> {
        let Some(ToAllow { rules, opened }) = to_allow(actor, call, self.sources) else {
            let help = decision.grounds.iter().rev().find_map(|ground| ground.reason.help());
            return writeln!(
                out,
                "  no allow rule can end this prompt{}",
                help.map(|help| format!(": {help}")).unwrap_or_default()
            );
        };
        let list = if actor.session.launch.is_remote() { "--allowedTools" } else { "`permissions.allow`" };
        writeln!(out, "  to allow it, add to {list}:")?;
        rules
            .iter()
            .try_for_each(|rule| writeln!(out, "    {}", printable(&json!(without_credentials(rule)).to_string())))?;
        let powers = all_of(opened.outcomes.iter().map(Worded::what));
        match opened.together_with {
            _ if powers.is_empty() => Ok(()),
            Some(other) => writeln!(
                out,
                "  take care: together with {}, that could let Claude {powers} without asking",
                name_of(&other)
            ),
            None => writeln!(out, "  take care: that could also let Claude {powers} without asking"),
        }
    }

    /// Those who can do most come first.
    pub fn write_table(&self, out: &mut dyn Write) -> io::Result<()> {
        for (at, (text, call)) in self.calls.iter().enumerate() {
            writeln!(out, "{}{}", if at == 0 { "" } else { "\n" }, printable(&masked(text)))?;
            let mut decisions: Vec<_> = self.actors.iter().map(|actor| (actor, actor.decide(call))).collect();
            decisions.sort_by_key(|(_, decision)| decision.verdict);
            let rows = decisions.iter().map(|(actor, decision)| {
                let mut spans = decision.grounds.iter().filter_map(|ground| ground.span.as_ref());
                let place = spans.find(|span| span.file.real_path().is_some()).map(|span| self.places.line(span));
                let in_auto =
                    self.looser_in_auto_mode(actor, call, decision).map(|verdict| format!("; {verdict} in auto mode"));
                if let Some(reach) = self.analyzer.as_ref().map(|analyzer| analyzer.bound(actor).reach_call(call)) {
                    let (why, place) = (
                        routes::explain(&reach, &actor.session.place),
                        reach.span().map(|span| self.places.line(span)),
                    );
                    return vec![
                        decision.verdict.to_string(),
                        reach.level().to_string(),
                        actor.name.clone(),
                        why,
                        place.unwrap_or_default(),
                    ];
                }
                vec![
                    decision.verdict.to_string(),
                    actor.name.clone(),
                    reasons(decision) + &in_auto.unwrap_or_default(),
                    place.unwrap_or_default(),
                ]
            });
            write_table("  ", &rows.collect::<Vec<_>>(), out)?;
        }
        Ok(())
    }

    pub fn write_json(&self, is_for_all: bool, out: &mut dyn Write) -> io::Result<()> {
        let decisions = |actor: &Actor<'a>| -> Vec<Value> {
            self.calls.iter().map(|(text, call)| self.json(actor, text, call)).collect()
        };
        let mut report = match self.actors.first() {
            Some(actor) if !is_for_all => {
                json!({"version": 1, "actor": actor.name, "mode": actor.mode.name, "decisions": decisions(actor)})
            }
            _ => {
                let actors = self
                    .actors
                    .iter()
                    .map(|actor| json!({"actor": actor.name, "mode": actor.mode.name, "decisions": decisions(actor)}));
                json!({"version": 1, "actors": actors.collect::<Vec<_>>()})
            }
        };
        report["session"] = json!(self.actors.first().map(|actor| actor.session.launch.id.to_string()));
        write_pretty(&report, out)
    }

    fn in_auto_mode(&self, actor: &Actor, call: &Call) -> Option<Verdict> {
        Some(actor.in_session(self.auto?).decide(call).verdict)
    }

    fn looser_in_auto_mode(&self, actor: &Actor, call: &Call, decision: &Decision) -> Option<Verdict> {
        self.in_auto_mode(actor, call).filter(|verdict| *verdict < decision.verdict)
    }

    fn json(&self, actor: &Actor<'a>, text: &str, call: &Call) -> Value {
        let decision = explained(actor, call);
        let located = |message: String, span: Option<&Span>| {
            let span = span.filter(|span| span.file.real_path().is_some());
            json!({"message": message, "path": span.map(|span| self.places.raw(span.path())), "start": span.map(Span::start), "end": span.map(Span::end)})
        };
        let causes = |decision: &Decision| -> Vec<Value> {
            decision.grounds.iter().map(|ground| located(ground.reason.what(), ground.span.as_ref())).collect()
        };
        let parts = decision.parts.iter().map(|(part, decision)| json!({"command": masked(part), "verdict": decision.verdict, "causes": causes(decision)}));
        let mut answer = json!({
            "call": text,
            "verdict": decision.verdict,
            "causes": causes(&decision),
            "parts": parts.collect::<Vec<_>>(),
            "hooks": hooks(actor, call).into_iter().map(|(event, span)| located(event.to_owned(), Some(span))).collect::<Vec<_>>(),
        });
        if let Some(analyzer) = &self.analyzer {
            route::add_json(&mut answer, &analyzer.bound(actor).reach_call(call), &actor.session.place, self.places);
        }
        if decision.would_ask() {
            let shown = |ToAllow { rules, opened }| json!({"rules": rules.iter().map(|rule| without_credentials(rule)).collect::<Vec<_>>(), "opens": opened.outcomes});
            answer["to_allow"] = to_allow(actor, call, self.sources).map_or(Value::Null, shown);
        }
        if actor.is_sandboxed(call) {
            answer["sandboxed"] = true.into();
        }
        if let Some(verdict) = self.in_auto_mode(actor, call) {
            answer["in_auto_mode"] = json!(verdict);
        }
        answer
    }
}

/// The decision, and after its own grounds what was written for the call in vain.
fn explained(actor: &Actor, call: &Call) -> Decision {
    let mut decision = actor.decide(call);
    let near_misses = actor.near_misses(call, &decision);
    decision.grounds.extend(actor.dropped_for(call).into_iter().chain(near_misses));
    decision
}

/// The rule repeats what the person typed, and is of no use in part. So it is masked only for a sure credential.
fn without_credentials(rule: &str) -> Cow<'_, str> {
    if credential_in(rule).is_some() { masked(rule) } else { rule.into() }
}

fn reasons(decision: &Decision) -> String {
    let mut reasons: Vec<_> = decision.grounds.iter().map(|ground| ground.reason.what()).collect();
    reasons.dedup();
    reasons.join("; ")
}

/// The event and the place of each hook that would see the call. What the guard does is in the verdict.
fn hooks<'a>(actor: &Actor<'a>, call: &Call) -> Vec<(&'a str, &'a Span)> {
    let hooks = actor.hooks_for(call.tool()).into_iter();
    let hooks = hooks.filter(|(_, handler)| !guard::is_guard(handler) && actor.meets_condition(handler, call));
    hooks
        .map(|(group, handler)| {
            (group.event.value.as_str(), handler.command.as_ref().map_or(&group.event.span, |command| &command.span))
        })
        .collect()
}
