//! What a change of managed settings would do to a repository: what stops working, what closes and what opens.
//!
//! `allowManagedPermissionRulesOnly`, for example, stops each of a project's allow rules. It also drops the project's deny
//! rules, which opens what they kept out.

use foldhash::HashSet;
use serde::Serialize;

use super::Audit;
use crate::finding::RiskLevel;
use crate::host::permissions::{Actor, List, Verdict, language};
use crate::host::{Autorun, AutorunKind, CATALOG, Layer, Session};
use crate::programs::PROGRAMS;
use crate::project::Workspace;
use crate::source::{Sources, Span};
use crate::text::{code, command};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RolloutEffect {
    /// A protection is lost.
    Opens,
    /// Something that people use no longer works.
    Stops,
    /// A risk ends.
    Closes,
}

pub struct Consequence {
    pub effect: RolloutEffect,
    /// The managed key or rule, in backticks.
    pub cause: String,
    /// What it does, and to which kind of thing: "voids" and "allow rule". Reports group by these and the cause.
    pub verb: &'static str,
    pub noun: String,
    /// The thing itself.
    pub name: String,
    pub span: Span,
}

const POLICY: &str = "the new policy";

/// Each side is a repository under one policy.
pub fn rollout([(before, old_audit), (after, new_audit)]: [(&Workspace, &Audit); 2]) -> Vec<Consequence> {
    let mut all = Vec::new();
    for (old, new) in before.contexts.iter().zip(&after.contexts).filter(|(old, _)| old.project.is_some()) {
        let sources = &new.sources;
        let [old, new] = [&old.session, &new.session];
        all.extend(of_package_hosts(old, new, sources));
        all.extend(of_rules(old, new));
        all.extend(of_autoruns(old, new));
        all.extend(of_documents(old, new));
    }
    for (effect, verb, one, other) in [
        (RolloutEffect::Closes, "ends the risk of", old_audit, new_audit),
        (RolloutEffect::Opens, "brings", new_audit, old_audit),
    ] {
        let kept: HashSet<_> = other
            .risks
            .iter()
            .flat_map(|(rule, risk)| {
                risk.causes.iter().map(|cause| (rule.id, risk.level, cause.span.path(), cause.span.range.start))
            })
            .collect();
        for (rule, risk) in one.risks.iter().filter(|(_, risk)| risk.level >= RiskLevel::High) {
            let gone = risk
                .causes
                .iter()
                .filter(|cause| !kept.contains(&(rule.id, risk.level, cause.span.path(), cause.span.range.start)));
            let noun = format!("{}-risk line", risk.level);
            all.extend(gone.map(|cause| Consequence {
                effect,
                cause: POLICY.to_owned(),
                verb,
                noun: noun.clone(),
                name: cause.message.clone(),
                span: cause.span.clone(),
            }));
        }
    }
    let mut seen = HashSet::default();
    all.retain(|item| {
        seen.insert((item.effect, item.noun.clone(), item.span.path().to_owned(), item.span.range.start))
    });
    all.sort_by_key(|item| item.effect);
    all
}

fn of_rules(old: &Session, new: &Session) -> Vec<Consequence> {
    let (was, is, mut all) = (Actor::unbound(old), Actor::unbound(new), Vec::new());
    let is_managed =
        |span: &Span| old.settings.files.iter().any(|file| file.layer == Layer::Managed && file.path == span.path());
    for list in [List::Allow, List::Ask, List::Deny] {
        let kept: HashSet<_> = new.settings.rules(list).iter().map(|rule| &rule.text).collect();
        for rule in old.settings.rules(list).iter().filter(|rule| rule.flaw().is_none()) {
            let effect = if list == List::Allow { RolloutEffect::Stops } else { RolloutEffect::Opens };
            let item = |cause, verb| Consequence {
                effect,
                cause,
                verb,
                noun: format!("{list} rule"),
                name: command(&rule.text),
                span: rule.span.clone(),
            };
            if !kept.contains(&rule.text) {
                let key = if is_managed(&rule.span) { None } else { new.settings.managed_rules_only() };
                all.push(item(named(key.as_ref()), if key.is_some() { "voids" } else { "drops" }));
            } else if list == List::Allow
                && let Some(call) = language::samples(rule, &old.place).first()
            {
                let decision = is.decide(call);
                if decision.verdict > Verdict::Unknown && was.decide(call).verdict == Verdict::Allow {
                    all.push(item(named(decision.grounds.iter().find_map(|ground| ground.span.as_ref())), "overrules"));
                } else if is.is_sandboxed(call)
                    && !was.is_sandboxed(call)
                    && rule.usages().iter().any(|usage| PROGRAMS.fails_in_sandbox(&usage.name))
                {
                    all.push(item("`sandbox`".to_owned(), "cuts off a socket or a key from"));
                }
            }
        }
    }
    all
}

/// A sandbox that lacks the host of a project's lock file makes each install ask, or fail where nobody can be asked.
fn of_package_hosts(old: &Session, new: &Session, sources: &Sources) -> Vec<Consequence> {
    let reaches = |session: &Session, host: &str| {
        let url = url::Url::parse(&format!("https://{host}/"));
        url.is_ok_and(|url| session.sandbox().is_none_or(|sandbox| sandbox.reaches(&url, &session.place)))
    };
    let mut all = Vec::new();
    for (name, manager) in &PROGRAMS.lock_files {
        let path = new.place.cwd.join(name);
        let lost = manager.hosts.iter().find(|host| reaches(old, host) && !reaches(new, host));
        if let Some(host) = lost
            && sources.kind(&path).is_some()
        {
            all.push(Consequence {
                effect: RolloutEffect::Stops,
                cause: "`sandbox`".to_owned(),
                verb: "does not allow the host of",
                noun: "lock file".to_owned(),
                name: format!("{} ({})", code(name), code(host)),
                span: Span::whole(&path),
            });
        }
    }
    all
}

fn of_autoruns(old: &Session, new: &Session) -> Vec<Consequence> {
    let key = |autorun: &Autorun| (autorun.kind, autorun.name.clone(), autorun.target());
    let (kept, settings, mut all): (HashSet<_>, _, _) =
        (new.autoruns().iter().map(key).collect(), &new.settings, Vec::new());
    for autorun in old.autoruns() {
        let no_marketplace = settings
            .known_marketplaces()
            .filter(|list| autorun.kind == AutorunKind::Plugin && list.entry.node.items().is_empty());
        if kept.contains(&key(&autorun)) && (no_marketplace.is_none() || old.settings.known_marketplaces().is_some()) {
            continue;
        }
        let cause = match autorun.kind {
            AutorunKind::Server => {
                new.blocks_tool(&format!("mcp__{}", crate::host::mcp::spelled_in_tools(&autorun.name, None)))
            }
            AutorunKind::Plugin => no_marketplace.map(|list| list.key_span()),
            _ => settings.hooks_disabled().or_else(|| settings.plugins_only("hooks")),
        };
        let noun = if autorun.kind == AutorunKind::Server {
            "MCP server".to_owned()
        } else {
            autorun.kind.to_string().replace('-', " ")
        };
        let item = |effect, noun| Consequence {
            effect,
            cause: named(cause.as_ref()),
            verb: "stops",
            noun,
            name: code(&autorun.name),
            span: autorun.span.clone(),
        };
        all.push(item(RolloutEffect::Stops, noun));
        if autorun.hook.is_some() && CATALOG.hooks.guards.contains(&autorun.name) {
            all.push(item(RolloutEffect::Opens, "call-checking hook".to_owned()));
        }
    }
    all
}

fn of_documents(old: &Session, new: &Session) -> Vec<Consequence> {
    let mut all = Vec::new();
    let mut stop = |cause: Option<Span>, verb, noun: &str, name: &str, span: &Span| {
        all.push(Consequence {
            effect: RolloutEffect::Stops,
            cause: named(cause.as_ref()),
            verb,
            noun: noun.to_owned(),
            name: code(name),
            span: span.clone(),
        });
    };
    for definition in old.winners().filter(|definition| definition.path().is_some()) {
        let Some(later) = new.winner(&definition.id) else {
            stop(new.settings.plugins_only("agents"), "turns off", "agent", &definition.id, &definition.anchor);
            continue;
        };
        let (was, is) = (old.resolve(definition), new.resolve(later));
        if was.launches() && !is.launches() {
            stop(is.blocked_by.cloned(), "turns off", "agent", &definition.id, &definition.anchor);
        } else if let Some(model) = definition.model.as_ref()
            && was.model.name != is.model.name
        {
            stop(is.model.span, "replaces the model of", "agent", &definition.id, &model.span);
        }
    }
    for skill in old.skills().filter(|skill| new.skill(&skill.name).is_none()) {
        stop(new.settings.plugins_only("skills"), "turns off", "skill", &skill.id, &skill.anchor);
    }
    if let Some(key) = new.settings.managed_rules_only()
        && !old.settings.has_managed_rules_only()
    {
        for (skill, rule) in old.skills().filter_map(|skill| Some((skill, skill.grants.iter().next()?))) {
            stop(Some(key.clone()), "voids the `allowed-tools` of", "skill", &skill.id, &rule.span);
        }
    }
    all
}

fn named(key: Option<&Span>) -> String {
    let text = key.map(|span| span.text().trim_matches('"')).filter(|text| !text.is_empty());
    text.map_or_else(|| POLICY.to_owned(), command)
}
