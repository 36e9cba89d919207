use std::cell::OnceCell;
use std::collections::HashSet;

use super::rules::Covers;
use super::{Held, Privilege, Privileges};
use crate::host::Capability;
use crate::host::permissions::language::Coverage;
use crate::host::permissions::{Call, List};

/// A privilege of one side, or a limit of the other, that makes the first wider.
pub struct Excess<'a> {
    pub held: &'a Held,
    /// For a pattern, calls that it matches and the other side's do not.
    pub calls: Vec<Call>,
    /// It is a privilege of the first side, not a limit of the second.
    pub is_gained: bool,
    /// False for a pattern that is too complex to compare.
    pub is_certain: bool,
}

/// All that `a` may do and `b` may not: privileges that `b` lacks, then limits that `a` lacks.
pub fn exceeds<'a>(a: &'a Privileges, b: &'a Privileges) -> Vec<Excess<'a>> {
    let gained = uncovered(&a.held, &b.held);
    let lifted = uncovered(&b.limits, &a.limits).filter(|limit| a.is_bound_by(limit));
    let covers = OnceCell::new();
    let excesses =
        gained.map(|held| (held, true)).chain(lifted.map(|held| (held, false))).filter_map(|(held, is_gained)| {
            let covers = || covers.get_or_init(|| Covers::new(a, b));
            let coverage = match &held.privilege {
                Privilege::Rule(rule) if is_gained && rule.list == List::Ask => covers().of_exact_ask(rule),
                Privilege::Rule(rule) => covers().of_rule(rule),
                Privilege::Part { tool, rule, .. } => covers().of_part(tool, rule),
                _ => Coverage::Uncovered(Vec::new()),
            };
            match coverage {
                Coverage::Covered => None,
                Coverage::Uncovered(calls) => Some(Excess { held, calls, is_gained, is_certain: true }),
                Coverage::TooComplex => Some(Excess { held, calls: Vec::new(), is_gained, is_certain: false }),
            }
        });
    excesses.collect()
}

fn uncovered<'a>(these: &'a [Held], by: &'a [Held]) -> impl Iterator<Item = &'a Held> {
    let exact: HashSet<_> = by.iter().map(|held| &held.privilege).collect();
    let broad: Vec<_> = by.iter().map(|held| &held.privilege).filter(|privilege| privilege.is_broad()).collect();
    let is_covered =
        move |wanted: &Privilege| exact.contains(wanted) || broad.iter().any(|privilege| privilege.covers(wanted));
    these.iter().filter(move |held| match &held.privilege {
        Privilege::Part { tool, capability, .. } if is_covered(&Privilege::tool(tool, *capability)) => false,
        privilege => !is_covered(privilege),
    })
}

impl Privileges {
    /// Whether a limit would take anything from these privileges.
    fn is_bound_by(&self, limit: &Held) -> bool {
        let mut held = self.held.iter().map(|held| &held.privilege);
        match &limit.privilege {
            Privilege::DeniedTool { name } => {
                let tool = Privilege::tool(name, Capability::Mcp);
                held.any(|privilege| privilege.covers(&tool))
            }
            Privilege::Isolation => held.any(|privilege| {
                matches!(privilege, Privilege::Tool { capability, .. } | Privilege::Part { capability, .. }
                    if !matches!(capability, Capability::None | Capability::Read | Capability::Web))
            }),
            _ => true,
        }
    }
}
