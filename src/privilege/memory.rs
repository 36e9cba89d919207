//! Who can write an agent's memory with no prompt. That text is in the agent's system prompt at its next launch.
//!
//! Claude Code lets any actor with Write or Edit change any agent's notes. So an agent that reads the web can leave
//! orders for one that holds Bash.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::groups::grouped;
use crate::host::permissions::{Actor, Call, Verdict};
use crate::host::{Agent, CATALOG, Capability, Definition, Session};

/// Of the agents that hold the same, so many are tried for each writer.
const MOST_TRIED: usize = 8;

/// The agents that have a memory, by what they hold.
pub struct Memories<'a> {
    session: &'a Session,
    owners: Vec<(BTreeSet<Capability>, Vec<Agent<'a>>)>,
}

/// A writer can add to the instructions of `owner`, which holds more.
#[derive(Clone)]
pub struct Crossing<'m, 'a> {
    pub owner: &'m Agent<'a>,
    pub gained: Vec<Capability>,
}

impl<'a> Memories<'a> {
    pub fn of(session: &'a Session) -> Self {
        let with_memory = session
            .winners()
            .filter(|definition| definition.memory.is_some())
            .map(|definition| session.resolve(definition));
        let mut owners = grouped(with_memory.filter(|agent| agent.memory.is_some() && agent.launches()), |agent| {
            agent.tools.capabilities()
        });
        owners.sort_by_key(|(held, _)| std::cmp::Reverse((held.contains(&Capability::Shell), held.len())));
        Self { session, owners }
    }

    pub fn is_empty(&self) -> bool {
        self.owners.is_empty()
    }

    /// The strongest agent whose memory this one can write, if that holds more.
    pub fn crossing(&self, writer: &'a Definition) -> Option<Crossing<'_, 'a>> {
        let actor = Actor::subagent(self.session, writer);
        let held = Some(actor.agent.as_ref()?.tools.capabilities()).filter(|held| held.contains(&Capability::Write))?;
        // A shell reaches the web anyway, and a launcher can ask any agent directly.
        let is_new = |capability: &&Capability| match capability {
            _ if held.contains(capability) || held.contains(&Capability::Spawn) => false,
            Capability::Web => !held.contains(&Capability::Shell),
            other => matches!(other, Capability::Shell | Capability::Mcp | Capability::Spawn),
        };
        self.owners.iter().find_map(|(holds, owners)| {
            let gained: Vec<_> = holds.iter().filter(is_new).copied().collect();
            if gained.is_empty() {
                return None;
            }
            Some(Crossing {
                owner: owners.iter().take(MOST_TRIED).find(|owner| can_write_memory(&actor, owner))?,
                gained,
            })
        })
    }
}

/// The file that is loaded at each launch.
pub fn memory_index(agent: &Agent, session: &Session) -> Option<PathBuf> {
    agent.memory_scope()?;
    Some(agent.memory_folders(&session.place).first()?.join(&CATALOG.memory.index))
}

/// With a file tool, or with a shell that a rule lets redirect there.
pub fn can_write_memory(actor: &Actor, owner: &Agent) -> bool {
    let Some(path) = memory_index(owner, actor.session) else { return false };
    let by_shell = || Call::command(&format!("echo x > '{}'", actor.session.place.write(&path)));
    let mut calls = ["Write", "Edit"]
        .into_iter()
        .filter_map(|tool| Call::on_file(tool, &path))
        .chain(std::iter::once_with(by_shell));
    calls.any(|call| actor.decide(&call).verdict == Verdict::Allow)
}
