//! The one answer to "does this change let anyone do more?"

use super::{Witness, probe};
use crate::host::SETTING_KEYS;
use crate::host::permissions::Actor;
use crate::host::{CATALOG, Capability, DEFAULT_MODE, SettingEffect, Skill};
use crate::privilege::{Excess, Privilege, Privileges, exceeds};

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Widening {
    Harmless,
    /// With a call that shows it. A change such as a new hook needs none.
    Wider(Option<Witness>),
    /// It fails the gate, because it could not be shown to be harmless.
    Unproven(Uncertainty),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Uncertainty {
    TooComplex,
    UnknownKey,
    /// A rule lets more through, but no actor of this session has a call on which that shows.
    NoCall,
}

/// What is held on one side. Rules and modes are tried on `actor`.
#[derive(Clone, Copy)]
pub(super) struct SideState<'a> {
    pub privileges: &'a Privileges,
    pub actor: Option<&'a Actor<'a>>,
}

impl Widening {
    pub(super) fn when(is_wider: bool) -> Self {
        if is_wider { Self::Wider(None) } else { Self::Harmless }
    }

    pub fn fails(&self) -> bool {
        *self != Self::Harmless
    }

    pub fn witness(&self) -> Option<&Witness> {
        if let Self::Wider(witness) = self { witness.as_ref() } else { None }
    }
}

/// What `after` has that `before` lacks, each with its verdict. Rules and modes that change no verdict are left out.
pub(super) fn widens<'a>(
    before: SideState<'a>,
    after: SideState<'a>,
    mut find_witness: impl FnMut(&Excess) -> Option<Witness>,
) -> Vec<(Excess<'a>, Widening)> {
    let mut excesses = exceeds(after.privileges, before.privileges);
    excesses.sort_by_cached_key(|excess| super::change::topic(&excess.held.privilege));
    let judged = excesses.into_iter().filter_map(|excess| {
        let excess = match (&excess.held.privilege, before.actor, after.actor) {
            (Privilege::Rule(rule), ..)
                if excess.is_gained && SETTING_KEYS.sometimes_asking.contains(&rule.tool.as_str()) =>
            {
                excess
            }
            (Privilege::Rule(rule), Some(old), Some(new)) => excess.unless_covered(probe::rule(rule, [old, new]))?,
            (Privilege::Mode(mode), _, Some(actor)) if has_room_for(before.privileges, mode, actor) => return None,
            _ => excess,
        };
        let widening = match (is_power(&excess.held.privilege, after.actor), &excess.held.privilege) {
            (false, _) => Widening::Harmless,
            (true, Privilege::Setting { effect: SettingEffect::Unknown, .. }) => {
                Widening::Unproven(Uncertainty::UnknownKey)
            }
            (true, privilege) => match find_witness(&excess) {
                None if !excess.is_certain => Widening::Unproven(Uncertainty::TooComplex),
                None if matches!(privilege, Privilege::Rule(_)) => Widening::Unproven(Uncertainty::NoCall),
                witness => Widening::Wider(witness),
            },
        };
        Some((excess, widening))
    });
    judged.collect()
}

/// Whether a mode that was held lets through all that this one does.
fn has_room_for(before: &Privileges, mode: &'static str, actor: &Actor) -> bool {
    before.held.iter().any(|held| match held.privilege {
        // Where a repository can write the bypass mode it is ignored, so it leaves no room for another.
        Privilege::Mode(old) if old == CATALOG.permission_modes.bypass => {
            !probe::mode_loosens(DEFAULT_MODE, mode, actor)
        }
        Privilege::Mode(old) => !probe::mode_loosens(old, mode, actor),
        _ => false,
    })
}

/// Whether having it, or losing it as a limit, lets an actor do more.
fn is_power(privilege: &Privilege, actor: Option<&Actor>) -> bool {
    match privilege {
        Privilege::Model(_) => false,
        Privilege::Tool { name, capability: Capability::None }
        | Privilege::Part { tool: name, capability: Capability::None, .. } => {
            name == "Skill" && actor.is_none_or(|actor| actor.session.skills().any(Skill::is_privileged))
        }
        _ => true,
    }
}
