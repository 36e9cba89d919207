use std::collections::HashSet;

use super::{Held, Privilege, Privileges};
use crate::host::Capability;

/// A privilege of one side, or a limit of the other, that makes the first wider.
pub struct Excess<'a> {
    pub held: &'a Held,
}

/// All that `a` may do and `b` may not: privileges that `b` lacks, then limits that `a` lacks.
pub fn exceeds<'a>(a: &'a Privileges, b: &'a Privileges) -> Vec<Excess<'a>> {
    let gained = uncovered(&a.held, &b.held).map(|held| Excess { held });
    let lifted = uncovered(&b.limits, &a.limits).filter(|limit| a.is_bound_by(limit)).map(|held| Excess { held });
    gained.chain(lifted).collect()
}

fn uncovered<'a>(these: &'a [Held], by: &'a [Held]) -> impl Iterator<Item = &'a Held> {
    let exact: HashSet<_> = by.iter().map(|held| &held.privilege).collect();
    let broad: Vec<_> = by.iter().map(|held| &held.privilege).filter(|privilege| privilege.is_broad()).collect();
    these.iter().filter(move |held| {
        !exact.contains(&held.privilege) && !broad.iter().any(|privilege| privilege.covers(&held.privilege))
    })
}

impl Privileges {
    /// Whether a limit would take anything from these privileges.
    fn is_bound_by(&self, limit: &Held) -> bool {
        let Privilege::DeniedTool { name } = &limit.privilege else { return true };
        let tool = Privilege::tool(name, Capability::Mcp);
        self.held.iter().any(|held| held.privilege.covers(&tool))
    }
}
