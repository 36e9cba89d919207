//! One difference between the sides.

use std::collections::BTreeMap;
use std::collections::BTreeSet;
use std::hash::Hash;

use foldhash::HashMap;
use serde::Serialize;

use super::widening::{SideState, widens};
use super::witness::{Witnesses, candidates};
use super::{Rank, Risk, Subject};
use super::{Uncertainty, Widening, Witness};
use crate::host::SettingEffect;
use crate::host::permissions::Actor;
use crate::host::{Session, SessionId};
use crate::privilege::{Excess, Held, Privilege, Privileges};
use crate::source::Span;
use crate::text::masked;

/// `before` and `after` are masked, and empty for something that has no name or a value that may be secret.
pub struct Change {
    pub subject: Subject,
    pub before: Option<String>,
    pub after: Option<String>,
    pub span: Option<Span>,
    pub widening: Widening,
    pub rank: Rank,
    /// What it ran before and what it runs now, masked.
    pub commands: [Option<String>; 2],
    /// The fields of a hook or a server that differ, where its command does not.
    pub fields: BTreeSet<String>,
    /// `None` for a change that the terminal's session shows.
    pub session: Option<SessionId>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Added,
    Removed,
    Changed,
}

impl Change {
    pub(super) fn new(
        subject: Subject,
        before: Option<String>,
        after: Option<String>,
        span: Option<Span>,
        widening: Widening,
    ) -> Self {
        let mut rank = Rank::new(Risk::of_subject(&subject, after.as_deref()));
        before.iter().chain(&after).for_each(|value| rank.add_hidden_text(value));
        let [before, after] = [before, after].map(|value| Some(masked(&value?).into_owned()));
        Self {
            subject,
            before,
            after,
            span,
            widening,
            rank,
            commands: [None, None],
            fields: BTreeSet::new(),
            session: None,
        }
    }

    /// For what two sessions grant to all their actors.
    pub(super) fn of_sessions([before, after]: [&Session; 2], [old, new]: [&Privileges; 2]) -> Vec<Self> {
        let (witnesses, [was, is]) = (Witnesses::new(before, after), [before, after].map(Actor::unbound));
        let states =
            [SideState { privileges: old, actor: Some(&was) }, SideState { privileges: new, actor: Some(&is) }];
        Self::between(states, |excess| witnesses.find(&candidates(excess, after)))
    }

    fn between([before, after]: [SideState; 2], find_witness: impl FnMut(&Excess) -> Option<Witness>) -> Vec<Self> {
        let (losses, gains) = (widens(after, before, |_| None), widens(before, after, find_witness));
        Self::of_excesses([before.privileges, after.privileges], [&losses, &gains])
    }

    /// For privileges that belong to no actor.
    pub(super) fn of_privileges(before: &Privileges, after: &Privileges) -> Vec<Self> {
        Self::between([before, after].map(|privileges| SideState { privileges, actor: None }), |_| None)
    }

    /// Every difference but those in tools, which are told with their causes.
    pub(super) fn of_excesses(sides: [&Privileges; 2], [losses, gains]: [&[(Excess, Widening)]; 2]) -> Vec<Self> {
        let mut changed: BTreeMap<_, (Vec<_>, Vec<_>)> = BTreeMap::new();
        for (excess, is_gain) in losses.iter().map(|loss| (loss, false)).chain(gains.iter().map(|gain| (gain, true))) {
            if let Some(topic) = topic(&excess.0.held.privilege) {
                let (losses, gains) = changed.entry(topic).or_default();
                if is_gain { gains.push(excess) } else { losses.push(excess) }
            }
        }
        if changed.is_empty() {
            return Vec::new();
        }
        let [before, after] = sides.map(by_topic);
        let changes = changed.into_iter().map(|(topic, (losses, gains))| {
            let gain = gains
                .iter()
                .copied()
                .max_by_key(|(gain, widening)| (widening.fails(), Risk::of_excess(gain, sides), gain.is_gained));
            let (old, new) = (before.get(&topic), after.get(&topic));
            let name = |held: &&Held| held.privilege.name().to_owned();
            // Of several hooks for one event, the one that is new.
            let gained = gain.filter(|(gain, widening)| gain.is_gained && widening.fails()).map(|(gain, _)| gain.held);
            let span = gained.iter().chain(new).chain(old).find_map(|held| held.span.clone());
            let widening = match gain {
                Some((_, widening)) => widening.clone(),
                // Only the earlier side has more.
                None => Widening::Harmless,
            };
            let mut rank = Rank::default();
            gains.iter().filter(|(_, widening)| widening.fails()).for_each(|(gain, _)| rank.add(gain, sides));
            let commands = [&losses, &gains].map(|excesses| {
                let commands = excesses
                    .iter()
                    .filter(|(excess, _)| excess.is_gained)
                    .filter_map(|(excess, _)| excess.held.privilege.command());
                let commands: BTreeSet<_> = commands.map(|command| masked(&command).into_owned()).collect();
                (!commands.is_empty()).then(|| Vec::from_iter(commands).join("; "))
            });
            let mut fields = BTreeSet::new();
            let [old_one, new_one] =
                [&losses, &gains].map(|excesses| excesses.iter().find(|(excess, _)| excess.is_gained));
            if let (Some((old, _)), Some((new, _)), true) = (old_one, new_one, commands[0] == commands[1]) {
                fields = super::fields::differing(&old.held.privilege, &new.held.privilege);
            }
            Self { rank, commands, fields, ..Self::new(topic.0, old.map(name), new.map(name), span, widening) }
        });
        changes.collect()
    }

    /// The members that came and went. Those with the status `widening` widen.
    pub(super) fn of_sets(
        subject: Subject,
        [before, after]: [BTreeMap<String, Span>; 2],
        widening: Status,
    ) -> Vec<Self> {
        let change = |status: Status, value: &String, span: &Span| {
            let [before, after] = [Status::Removed, Status::Added].map(|side| (status == side).then(|| value.clone()));
            Self::new(subject.clone(), before, after, Some(span.clone()), Widening::when(status == widening))
        };
        let gone = before
            .iter()
            .filter(|(value, _)| !after.contains_key(*value))
            .map(|(value, span)| change(Status::Removed, value, span));
        let come = after
            .iter()
            .filter(|(value, _)| !before.contains_key(*value))
            .map(|(value, span)| change(Status::Added, value, span));
        gone.chain(come).collect()
    }

    /// Equal for two that tell the same.
    pub(super) fn identity(&self) -> impl Eq + Hash + use<> {
        let place = self.span.as_ref().map(|span| (span.path().to_owned(), span.range.start));
        (self.subject.clone(), self.before.clone(), self.after.clone(), place, self.widens())
    }

    pub fn widens(&self) -> bool {
        self.widening.fails()
    }

    /// Whether it can change the verdict on a call, or where a call's effect ends.
    pub(super) fn bears_on_calls(&self) -> bool {
        match &self.subject {
            Subject::Setting(key, _) => key.starts_with("sandbox") || key.starts_with("--") || key.ends_with("Mode"),
            subject => !matches!(
                subject,
                Subject::Hook | Subject::Server | Subject::Script | Subject::Injected | Subject::Starter
            ),
        }
    }

    /// False where the two sides could not be compared at all.
    pub fn is_certain(&self) -> bool {
        self.widening != Widening::Unproven(Uncertainty::TooComplex)
            && !matches!(self.subject, Subject::Setting(_, SettingEffect::Unknown))
    }

    pub fn status(&self) -> Status {
        Status::of(self.before.is_some(), self.after.is_some())
    }
}

impl Status {
    pub(super) fn of(was: bool, is: bool) -> Self {
        match (was, is) {
            (false, _) => Self::Added,
            (_, false) => Self::Removed,
            _ => Self::Changed,
        }
    }
}

/// A subject, and which one of it where there can be several.
type Topic<'a> = (Subject, Option<&'a str>);

pub(super) fn topic(privilege: &Privilege) -> Option<Topic<'_>> {
    Some(match privilege {
        Privilege::Launch(_) => (Subject::Launch, None),
        Privilege::Model(_) => (Subject::Model, None),
        Privilege::Memory(_) => (Subject::Memory, None),
        Privilege::Mode(_) => (Subject::Mode, None),
        Privilege::Hook { event, .. } => (Subject::Hook, Some(event)),
        Privilege::Server { name, .. } => (Subject::Server, Some(name)),
        Privilege::DeniedTool { name } => (Subject::DeniedTool, Some(name)),
        Privilege::Rule(rule) => (Subject::Rule(rule.list), Some(&rule.text)),
        Privilege::Folder(_) => (Subject::Folder, Some(privilege.name())),
        Privilege::Setting { key, effect, shown, .. } => {
            let item = Some(shown.as_str()).filter(|shown| !matches!(*shown, "" | "true" | "false"));
            (Subject::Setting(key.clone(), *effect), item)
        }
        Privilege::SandboxApproval => (Subject::SandboxApproval, None),
        Privilege::Session(id) => (Subject::Session, Some(id)),
        Privilege::Starter(name) => (Subject::Starter, Some(name)),
        Privilege::Injected(command) => (Subject::Injected, Some(command)),
        Privilege::Preload(name) => (Subject::Preload, Some(name)),
        Privilege::Script { name, .. } => (Subject::Script, Some(name)),
        Privilege::Guard => (Subject::Guard, None),
        Privilege::Isolation => (Subject::Isolation, None),
        Privilege::PersonOnly => (Subject::PersonOnly, None),
        _ => return None,
    })
}

fn by_topic(privileges: &Privileges) -> HashMap<Topic<'_>, &Held> {
    let all = privileges.held.iter().chain(&privileges.limits).rev();
    all.filter_map(|held| Some((topic(&held.privilege)?, held))).collect()
}
