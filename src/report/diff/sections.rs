//! A comparison as titled lists, with widenings first and each cause told once.

use super::Diff;
use super::wording::{self, tool_cause};
use crate::compare::{ActorChange, Change, Comparison, Status, ToolCause, ToolChange};
use crate::compare::{Rank, Risk};
use crate::groups::grouped;
use crate::source::{Position, Span};
use crate::text::{all_of, code};

pub(super) struct Section {
    pub title: String,
    pub lines: Vec<ChangeLine>,
}

/// One change as a sentence, which every text format shows.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct ChangeLine {
    pub widens: bool,
    /// It only sums up the lines after it.
    is_summary: bool,
    pub text: String,
    pub risk: Risk,
    pub is_accepted: bool,
    pub witness: Option<String>,
    /// What it ran before and runs now, and what newly becomes possible.
    pub details: Vec<String>,
    pub place: Option<String>,
    pub file: Option<String>,
    /// `None` unless the place is in the file as it is now.
    pub range: Option<[Position; 2]>,
}

/// The parts of the report, in their order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tier {
    High,
    Low,
    Accepted,
    Harmless,
}

impl ChangeLine {
    pub fn tier(&self) -> Tier {
        match (self.widens, self.is_accepted, self.risk) {
            (false, ..) => Tier::Harmless,
            (_, true, _) => Tier::Accepted,
            (.., Risk::High) => Tier::High,
            (.., Risk::Low) => Tier::Low,
        }
    }

    fn ranked<'r>(mut self, ranks: impl IntoIterator<Item = &'r Rank>) -> Self {
        let ranks: Vec<_> = ranks.into_iter().collect();
        self.risk = ranks.iter().map(|rank| rank.risk).max().unwrap_or_default();
        self.is_accepted = ranks.iter().all(|rank| rank.is_accepted);
        self.details.extend(ranks.iter().flat_map(|rank| wording::openings(rank)));
        self
    }
    pub fn is_escalation(&self) -> bool {
        self.widens && !self.is_summary
    }
}

impl Diff<'_> {
    pub(super) fn sections(&self) -> Vec<Section> {
        let Comparison { agents, skills, plugins, settings, policy, unreadable, .. } = self.comparison;
        let gaps = unreadable.iter().map(|(path, (error, rank))| {
            ChangeLine { widens: true, text: error.to_string(), ..self.at(Some(&Span::whole(path)), true) }
                .ranked([rank])
        });
        let changes = |changes: &[Change]| changes.iter().map(|change| self.line(change, true)).collect();
        let titled = |title: &str, lines: Vec<ChangeLine>| {
            (!lines.is_empty()).then(|| Section { title: title.to_owned(), lines })
        };

        let mut sections = Vec::from_iter(titled("Not read", gaps.collect()));
        sections.extend(titled("Settings", changes(settings)));
        sections.extend(self.actor_sections("Agent", agents));
        sections.extend(self.actor_sections("Skill", skills));
        sections.extend(titled("Plugins", changes(plugins)));
        sections.extend(titled("Policy", changes(policy)));
        sections.iter_mut().for_each(|section| section.lines.sort_by_key(|line| !line.widens));
        sections.sort_by_key(|section| !section.lines.first().is_some_and(|line| line.widens));
        sections
    }

    /// Actors with the very same lines, whose cause is therefore in another file, share a section.
    fn actor_sections(&self, kind: &str, actors: &[ActorChange]) -> Vec<Section> {
        let told = actors.iter().map(|actor| (actor, self.actor_lines(actor)));
        let told = told.filter(|(actor, lines)| !lines.is_empty() || actor.status != Status::Changed);
        let groups = grouped(told, |(actor, lines)| (&actor.project, actor.status.to_string(), lines.clone()));
        let sections = groups.into_iter().filter_map(|((.., lines), members)| {
            let (first, _) = members.first()?;
            let elsewhere = first.project.as_ref().filter(|project| *project != self.places.cwd);
            let elsewhere =
                elsewhere.map(|project| format!(" in {}", code(&self.places.path(project)))).unwrap_or_default();
            let (plural, names) =
                (if members.len() > 1 { "s" } else { "" }, all_of(members.iter().map(|(actor, _)| code(&actor.id))));
            Some(Section { title: format!("{kind}{plural} {names}{elsewhere}: {}", first.status), lines })
        });
        sections.collect()
    }

    fn actor_lines(&self, actor: &ActorChange) -> Vec<ChangeLine> {
        let mut lines = Vec::new();
        let sides = [
            ("gains", &actor.capabilities_gained, &actor.tools_gained),
            ("loses", &actor.capabilities_lost, &actor.tools_lost),
        ];
        for (verb, capabilities, tools) in sides {
            let is_gain = verb == "gains";
            // A deny rule that comes or goes has a line of its own.
            let has_rule = |change: &ToolChange| {
                change.cause == ToolCause::DeniedInSettings
                    && self.comparison.settings.iter().any(|setting| setting.span.as_ref() == Some(&change.span))
            };
            let own: Vec<_> = tools.iter().filter(|change| !has_rule(change)).collect();
            let names: Vec<_> = capabilities
                .iter()
                .filter(|can| own.iter().any(|change| change.capability == **can))
                .map(|can| can.name())
                .collect();
            if !names.is_empty() {
                let noun = if names.len() == 1 { "capability" } else { "capabilities" };
                lines.push(ChangeLine {
                    widens: is_gain,
                    is_summary: true,
                    text: format!("{verb} the {noun} {}", names.join(", ")),
                    risk: own.iter().map(|change| change.rank.risk).max().unwrap_or_default(),
                    is_accepted: own.iter().all(|change| change.rank.is_accepted || !change.widening.fails()),
                    ..ChangeLine::default()
                });
            }
            if actor.status == Status::Removed {
                continue;
            }
            let mut tools: Vec<_> = own
                .into_iter()
                .map(|change| ((tool_cause(change.cause, is_gain), self.places.line(&change.span)), change))
                .collect();
            tools.sort_by(|a, b| a.0.cmp(&b.0));
            for alike in tools.chunk_by(|a, b| a.0 == b.0) {
                let Some(((cause, _), first)) = alike.first() else { continue };
                let names: Vec<_> = alike.iter().map(|(_, change)| change.tool.as_str()).collect();
                lines.push(
                    ChangeLine {
                        widens: is_gain && alike.iter().any(|(_, change)| change.widening.fails()),
                        text: format!("{verb} {}: {cause}", names.join(", ")),
                        witness: alike
                            .iter()
                            .find_map(|(_, change)| change.widening.witness())
                            .map(|witness| wording::witness(witness, false)),
                        ..self.at(Some(&first.span), matches!(first.cause, ToolCause::Granted(_)) == is_gain)
                    }
                    .ranked(alike.iter().filter(|(_, change)| change.widening.fails()).map(|(_, change)| &change.rank)),
                );
            }
        }
        lines.extend(actor.changes.iter().map(|change| self.line(change, false)));
        for line in lines.iter_mut().filter(|line| line.file.is_none() && line.is_escalation()) {
            line.file = actor.path.as_ref().map(|path| self.places.raw(path));
        }
        lines
    }

    fn line(&self, change: &Change, names_actors: bool) -> ChangeLine {
        ChangeLine {
            widens: change.widens(),
            text: wording::sentence(change),
            witness: change.widening.witness().map(|witness| wording::witness(witness, names_actors)),
            details: wording::details(change),
            ..self.at(change.span.as_ref(), change.status() != Status::Removed)
        }
        .ranked([&change.rank])
    }

    fn at(&self, span: Option<&Span>, is_present: bool) -> ChangeLine {
        ChangeLine {
            place: span.map(|span| self.places.line(span)),
            file: span.and_then(|span| span.file.real_path()).map(|path| self.places.raw(path)),
            range: span.filter(|span| is_present && !span.file.text.is_empty()).map(|span| [span.start(), span.end()]),
            ..ChangeLine::default()
        }
    }
}
