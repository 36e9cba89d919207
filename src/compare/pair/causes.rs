//! The causes that one actor's bound has gained, hazard by hazard.
//!
//! With `Bash(node *)` already allowed, a new `Bash(uvx *)` is still a new cause of any code. It then counts for every
//! other hazard too, while `Bash(node *)` counts for none.

use foldhash::HashSet;

use crate::capability::{Bound, Exposure, Goal, Hazard, Outcome, Reach};

/// A hazard, with its goals in the later session and in the earlier one.
pub(super) struct JudgedHazard {
    pub hazard: Hazard,
    pub goals: Vec<Goal>,
    pub earlier_goals: Vec<Goal>,
}

/// One actor on both sides.
pub(super) struct ActorBounds<'s, 'a> {
    pub later: Bound<'s, 'a>,
    /// What `later` has beyond the main session, if only that part is held against deny and ask rules.
    pub own_part: Option<Bound<'s, 'a>>,
    /// The bounds that it had, the cheapest to ask first. A new session has none.
    pub earlier: Vec<Bound<'s, 'a>>,
    /// The actor's name if it has changed itself, so that a cause is told for it even if another actor has the same.
    pub own_name: Option<String>,
}

pub(super) struct NewCause {
    pub hazard: Hazard,
    pub evidence: Reach,
    pub is_proven: bool,
}

/// The causes that have been proven in a session. One proof is enough for each, except that each outcome is named.
#[derive(Default)]
pub(super) struct ProvenCauses(HashSet<(String, Option<String>, Option<Outcome>)>);

impl<'s, 'a> ActorBounds<'s, 'a> {
    /// `hazards` start with the five outcomes, and those with any code.
    pub fn new_causes(&self, hazards: &[JudgedHazard], proven: &mut ProvenCauses) -> Vec<NewCause> {
        let (outcomes, rules) = hazards.split_at(hazards.len().min(Outcome::ALL.len()));
        let Some((any_code, other_outcomes)) = outcomes.split_first() else { return Vec::new() };
        let new_code_of =
            |bound: &Bound<'s, 'a>| self.unknown_before(bound.exposures(&any_code.goals), any_code, proven);
        let (new_code, new_code_of_part) = (new_code_of(&self.later), self.own_part.as_ref().map(new_code_of));

        let mut found = self.prove(&self.later, &new_code, any_code, proven);
        // An unknown program, or a written file with no route to any code, has no route round a rule either.
        let has_no_route = |(exposure, cause): &(&Exposure, &NewCause)| {
            !cause.is_proven && (exposure.cause.is_through_file() || !exposure.cause.may_have_route())
        };
        let hopeless: HashSet<_> =
            new_code.iter().zip(&found).filter(has_no_route).map(|(exposure, _)| exposure.address()).collect();

        for hazard in other_outcomes {
            let exposures = self.unknown_before(self.later.exposures_with(&new_code, &hazard.goals), hazard, proven);
            found.extend(self.prove(&self.later, &exposures, hazard, proven));
        }

        let bound = self.own_part.as_ref().unwrap_or(&self.later);
        let mut code = new_code_of_part.unwrap_or(new_code);
        code.retain(|exposure| !hopeless.contains(&exposure.address()) && !self.is_proven(exposure, None, proven));
        for rule in rules {
            let exposures = self.unknown_before(bound.exposures_with(&code, &rule.goals), rule, proven);
            found.extend(self.prove(bound, &exposures, rule, proven).into_iter().filter(|cause| cause.is_proven));
        }
        found
    }

    /// The exposures that the actor did not have before, and that have not been proven yet.
    fn unknown_before(
        &self,
        mut exposures: Vec<Exposure<'a>>,
        judged: &JudgedHazard,
        proven: &ProvenCauses,
    ) -> Vec<Exposure<'a>> {
        exposures.retain(|exposure| !self.is_proven(exposure, judged.outcome(), proven));
        self.earlier.iter().for_each(|bound| bound.drop_covered(&mut exposures, &judged.earlier_goals));
        exposures
    }

    fn is_proven(&self, exposure: &Exposure, outcome: Option<Outcome>, proven: &ProvenCauses) -> bool {
        proven.0.contains(&(exposure.cause.identity(), self.own_name.clone(), outcome))
    }

    /// One result for each exposure, in order.
    fn prove(
        &self,
        bound: &Bound<'s, 'a>,
        exposures: &[Exposure<'a>],
        judged: &JudgedHazard,
        proven: &mut ProvenCauses,
    ) -> Vec<NewCause> {
        let mut found = Vec::new();
        for exposure in exposures {
            let evidence = bound.evidence(exposure);
            let is_proven = matches!(evidence, Reach::Open(_)) || exposure.cause.is_meant_to_run_anything();
            if is_proven {
                let key = |outcome| (exposure.cause.identity(), self.own_name.clone(), outcome);
                proven.0.extend([key(judged.outcome()), key(None)]);
            }
            found.push(NewCause { hazard: judged.hazard.clone(), evidence, is_proven });
        }
        found
    }
}

impl JudgedHazard {
    fn outcome(&self) -> Option<Outcome> {
        if let Hazard::Outcome(outcome) = self.hazard { Some(outcome) } else { None }
    }
}
