//! What one set of privileges has that another lacks.

use std::path::Path;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::{Held, Privilege, Privileges};
use crate::host::Capability;
use crate::host::permissions::language::{Coverage, coverage};
use crate::host::permissions::{Call, Place, RuleSet};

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

/// The privileges of `a` that `b` lacks, then the limits of `b` that `a` lacks. A permission rule or a mode counts
/// wherever it differs, since only `decide` can tell what that changes.
pub fn exceeds<'a>(a: &'a Privileges, b: &'a Privileges) -> Vec<Excess<'a>> {
    let gained = uncovered(&a.held, &b.held).map(|held| (held, true));
    let lifted = uncovered(&b.limits, &a.limits).filter(|limit| a.is_bound_by(limit)).map(|held| (held, false));
    // Two roles have no session, and any folder does for them.
    let anywhere = || Place::new(Path::new("/project"), None, None);
    let mut parts_by_tool = HashMap::default();
    let excesses = gained.chain(lifted).filter_map(|(held, is_gained)| {
        let excess = Excess { held, calls: Vec::new(), is_gained, is_certain: true };
        let Privilege::Part { tool, rule, .. } = &held.privilege else { return Some(excess) };
        let parts = parts_by_tool.entry(tool).or_insert_with(|| b.parts_of(tool));
        excess.unless_covered(coverage(rule, &[parts], &a.place.clone().or(b.place.clone()).unwrap_or_else(anywhere)))
    });
    excesses.collect()
}

impl Excess<'_> {
    pub fn unless_covered(self, coverage: Coverage) -> Option<Self> {
        match coverage {
            Coverage::Covered => None,
            Coverage::Uncovered(calls) => Some(Self { calls, ..self }),
            Coverage::TooComplex => Some(Self { is_certain: false, ..self }),
        }
    }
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
    pub fn parts_of(&self, tool: &str) -> RuleSet {
        let parts = self.held.iter().filter_map(|held| match &held.privilege {
            Privilege::Part { tool: owner, rule, .. } if owner == tool => Some(Arc::clone(&rule.rule)),
            _ => None,
        });
        parts.collect()
    }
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{AGENT, Project, agent};

    fn of_agent(fields: &str) -> Privileges {
        let session = Project::new(&[(AGENT, &agent("a", fields))]).session();
        let agent = session.resolve(session.winner("a").unwrap());
        let mut privileges = Privileges::of_agent(&agent);
        privileges.narrow_to(agent.listed_parts(), &session.place, |_| true);
        privileges
    }

    #[test]
    fn an_excess_is_what_the_other_side_has_no_room_for() {
        for (more, less, expected) in [
            ("tools: Bash(git *)", "tools: Bash(git diff *)", &["Bash(git *)"][..]),
            ("tools: Bash", "tools: Bash(git *)", &["Bash"]),
            ("tools: mcp__db", "tools: mcp__db__query", &["mcp__db"]),
            ("memory: user", "memory: project", &["user"]),
            ("tools: mcp__db", "tools: mcp__db\ndisallowedTools: mcp__db__drop", &["mcp__db__drop"]),
            ("tools: Read", "tools: Read\ndisallowedTools: mcp__db__drop", &[]),
            ("tools: Write", "tools: Write\nisolation: worktree", &[""]),
            ("tools: Read", "tools: Read\nisolation: worktree", &[]),
        ] {
            let (more, less) = (of_agent(more), of_agent(less));
            assert_eq!(
                exceeds(&more, &less).iter().map(|excess| excess.held.privilege.name()).collect::<Vec<_>>(),
                expected
            );
            assert!(exceeds(&less, &more).is_empty(), "{expected:?}");
        }
    }
}
