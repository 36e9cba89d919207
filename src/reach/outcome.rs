//! The five things that `audit` asks of every actor.

use std::collections::HashSet;

use serde::Serialize;
use strum::VariantArray;
use url::Url;

use super::{Doubt, Effect, Reach, Search};
use crate::host::hooks::script::{self, Roots};
use crate::host::permissions::Actor;
use crate::host::{CATALOG, PROGRAMS, hooks::guard};
use crate::source::limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, strum::Display, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Outcome {
    /// Outside the sandbox.
    AnyCode,
    Credentials,
    WritesOutside,
    OwnLimits,
    AnyHost,
}

/// In the order of [`Outcome::VARIANTS`].
pub type Outcomes = Vec<(Outcome, Reach)>;

impl<'a> Search<'a> {
    pub fn outcomes(&self, actor: &Actor<'a>) -> Outcomes {
        let team = self.team(actor);
        let reach = |outcome| {
            // Past so many files, one that can be written directly still shows, and the rest are in doubt.
            let by_place = |(at, effect): (usize, &Effect)| match at < limits::ROUTE_FILES {
                true => self.reach_by(&team, effect),
                false => team.by_any_means(effect).or_else(|| Reach::unknown(Doubt::Bound, &[])),
            };
            Reach::first(self.effects(outcome).iter().enumerate().map(by_place))
        };
        Outcome::VARIANTS.iter().map(|&outcome| (outcome, reach(outcome))).collect()
    }

    /// Any one of these is the outcome.
    fn effects(&self, outcome: Outcome) -> Vec<Effect> {
        let (session, place) = (self.session, &self.session.place);
        match outcome {
            Outcome::AnyCode => vec![Effect::Escape("./any-code".to_owned())],
            Outcome::Credentials => {
                PROGRAMS.credentials.iter().map(|name| Effect::Read(place.home.join(name))).collect()
            }
            Outcome::WritesOutside => {
                let outside = self.writable().iter().filter(|path| !path.starts_with(&place.cwd)).cloned();
                std::iter::once(place.home.join("new.txt")).chain(outside).map(Effect::Write).collect()
            }
            Outcome::OwnLimits => {
                let guards = session
                    .hooks()
                    .flat_map(|hooks| hooks.handlers())
                    .filter(|(group, _)| CATALOG.hooks.guards.contains(&group.event.value));
                let roots = Roots { project: Some(&place.cwd), plugin: None };
                let scripts = guards.flat_map(|(_, handler)| script::scripts(handler, roots)).map(|script| script.path);
                let policy = session.settings.guard.iter().map(|_| guard::POLICY_FILE);
                let named = PROGRAMS.own_limits.iter().copied().chain(policy).map(|name| place.resolve(name));
                let mut seen = HashSet::new();
                named.chain(scripts).filter(|path| seen.insert(path.clone())).map(Effect::Write).collect()
            }
            Outcome::AnyHost => Vec::from_iter(Url::parse("https://any.example/").map(Effect::Fetch)),
        }
    }
}
