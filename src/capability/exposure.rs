//! The causes that somebody wrote, one by one. `audit`, `harden` and `diff` are views of these.
//!
//! [`Bound::reach`] stops at the first route. A reviewer needs every line that gives a power: with `Bash(node *)` and
//! `Bash(uvx *)` both allowed, removing one of them closes nothing.

use std::sync::Arc;

use foldhash::HashSet;

use super::{Analyzer, Bound, Cause, Goal, Outcome, Reach};
use crate::host::permissions::{List, PermissionRule};

/// Something that a team does not want to happen unprompted.
#[derive(Clone)]
pub enum Hazard {
    Outcome(Outcome),
    /// The effect that this deny or ask rule is meant to stop.
    Past(Arc<PermissionRule>),
}

/// One cause of a hazard, with the goal that it meets.
#[derive(Clone)]
pub struct Exposure<'a> {
    pub cause: Cause<'a>,
    goal: Goal,
}

impl Exposure<'_> {
    /// Equal for the exposures of one bound that have the same cause.
    pub fn address(&self) -> (usize, usize) {
        self.cause.address()
    }
}

impl PartialEq for Hazard {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Outcome(own), Self::Outcome(others)) => own == others,
            (Self::Past(own), Self::Past(others)) => own.text == others.text,
            _ => false,
        }
    }
}

impl Analyzer<'_> {
    /// The five outcomes, and then each deny and ask rule.
    pub fn hazards(&self) -> impl Iterator<Item = Hazard> {
        let limits = [List::Deny, List::Ask].into_iter().flat_map(|list| self.session.settings.rules(list).iter());
        let past = limits.filter(|rule| !rule.is_negation()).cloned().map(Hazard::Past);
        Outcome::ALL.into_iter().map(Hazard::Outcome).chain(past)
    }

    pub fn goals(&self, hazard: &Hazard) -> Vec<Goal> {
        match hazard {
            Hazard::Outcome(outcome) => self.goals_of(*outcome),
            Hazard::Past(rule) => self.goals_past(rule),
        }
    }
}

impl<'a> Bound<'_, 'a> {
    /// Each cause of any of these goals, once. What every project has is left out.
    pub fn exposures(&self, goals: &[Goal]) -> Vec<Exposure<'a>> {
        distinct(goals.iter().flat_map(|goal| self.causes(goal).map(move |cause| (cause, goal))))
    }

    /// The same, where `any_code` stands in for all the causes of any code. Those give every goal, so a caller with a
    /// thousand hazards sifts them once and not for each.
    pub fn exposures_with(&self, any_code: &[Exposure<'a>], goals: &[Goal]) -> Vec<Exposure<'a>> {
        let given =
            goals.first().into_iter().flat_map(|goal| any_code.iter().map(move |known| (known.cause.clone(), goal)));
        distinct(goals.iter().flat_map(|goal| self.limited_causes(goal).map(move |cause| (cause, goal))).chain(given))
    }

    /// Drops the exposures, from another state of the repository, that a cause of these goals in this bound covers.
    pub fn drop_covered(&self, exposures: &mut Vec<Exposure>, goals: &[Goal]) {
        if exposures.is_empty() || goals.is_empty() {
            return;
        }
        KnownCauses::of(self.exposures_with(&[], goals)).drop_covered(exposures);
        if !exposures.is_empty() {
            let any_code = || KnownCauses::of(self.exposures(&self.analyzer.goals_of(Outcome::AnyCode)));
            self.any_code.get_or_init(any_code).drop_covered(exposures);
        }
    }

    /// A route through this cause, or else why it is in the bound.
    pub fn evidence(&self, exposure: &Exposure<'a>) -> Reach {
        self.route(&exposure.cause, &exposure.goal).map_or_else(|| exposure.cause.unknown(), Reach::Open)
    }
}

/// Causes of an earlier state of the repository.
pub(super) struct KnownCauses<'a> {
    exposures: Vec<Exposure<'a>>,
    identities: HashSet<String>,
}

impl<'a> KnownCauses<'a> {
    fn of(exposures: Vec<Exposure<'a>>) -> Self {
        Self { identities: exposures.iter().map(|known| known.cause.identity()).collect(), exposures }
    }

    fn drop_covered(&self, exposures: &mut Vec<Exposure>) {
        if self.exposures.is_empty() {
            return;
        }
        exposures.retain(|new| {
            !self.identities.contains(&new.cause.identity())
                && !self.exposures.iter().any(|old| new.cause.is_within(&old.cause))
        });
    }
}

/// Each cause once, with its first goal. What every project has is left out.
fn distinct<'a, 'g>(causes: impl Iterator<Item = (Cause<'a>, &'g Goal)>) -> Vec<Exposure<'a>> {
    let mut seen = HashSet::default();
    let new = causes.filter(|(cause, _)| !cause.is_baseline() && seen.insert(cause.address()));
    new.map(|(cause, goal)| Exposure { cause, goal: goal.clone() }).collect()
}
