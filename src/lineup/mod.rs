//! The Lineup pipeline, modelled.

mod catalog;
mod codex;
mod fault;
mod memory;
mod overrides;
mod selection;
mod tactic;
mod tactics;
mod teams_mode;

pub use codex::CodexAgent;
use std::path::Path;
use std::sync::Arc;

pub use catalog::{LINEUP, LineupRole, is_lineup};
pub use fault::{LineupFault, LineupProblem, TacticPart};
pub use memory::RoleMemory;
pub use overrides::Override;
pub use selection::Complexity;
pub use tactics::Tactics;
pub use teams_mode::{Condition, TeamsMode};

use crate::host::Session;
use crate::host::{Definition, Environment, MemoryScope, Plugin};
use crate::source::Sources;

/// Lineup as one person has it set up for one project.
#[derive(Default)]
pub struct Setup {
    pub plugin: Option<Arc<Plugin>>,
    pub overrides: Vec<Override>,
    pub memories: Vec<RoleMemory>,
    pub codex_agents: Vec<CodexAgent>,
}

impl Setup {
    /// `None` if nothing shows that Lineup is used here.
    pub fn load(
        sources: &Sources,
        environment: &Environment,
        project: &Path,
        plugin: Option<&Arc<Plugin>>,
    ) -> Option<Self> {
        let home = environment.personal_home();
        let overrides = home.map(|home| Override::load_all(sources, home)).unwrap_or_default();
        let roots = [Some(project), home.map(|home| home.as_path()).filter(|home| *home != project)];
        let codex_agents: Vec<_> =
            roots.into_iter().flatten().flat_map(|root| CodexAgent::load_all(sources, root)).collect();
        if plugin.is_none()
            && overrides.is_empty()
            && codex_agents.is_empty()
            && !sources.is_folder(&project.join(".lineup"))
        {
            return None;
        }
        let mut setup = Self { plugin: plugin.cloned(), overrides, memories: Vec::new(), codex_agents };
        let memory =
            |role| RoleMemory::load(sources, role, setup.memory_scope(role), project, home.map(|home| home.as_path()));
        setup.memories = LINEUP.roles.values().map(memory).collect();
        Some(setup)
    }

    /// Lineup as a session has it. The session learns where each role keeps its notes.
    pub fn of_session(sources: &Sources, environment: &Environment, session: &mut Session) -> Option<Self> {
        let setup = Self::load(
            sources,
            environment,
            &environment.cwd,
            session.plugins.iter().find(|plugin| is_lineup(plugin)),
        )?;
        let folders = setup
            .memories
            .iter()
            .filter_map(|memory| Some((format!("{}:{}", LINEUP.plugin, memory.role.name), memory.folder.clone()?)));
        session.extra_memory.extend(folders);
        Some(setup)
    }

    /// The override that applies under Claude Code.
    pub fn override_of(&self, role: &LineupRole) -> Option<&Override> {
        self.overrides
            .iter()
            .find(|changes| changes.is_for_claude_code && changes.role.is_some_and(|changes| changes.name == role.name))
    }

    pub fn definition_of(&self, role: &LineupRole) -> Option<&Definition> {
        self.plugin.as_ref()?.agents.named(&format!("{}:{}", LINEUP.plugin, role.name)).next()
    }

    pub fn memory_of(&self, role: &LineupRole) -> Option<&RoleMemory> {
        self.memories.iter().find(|memory| memory.role.name == role.name)
    }

    /// The models for simple, moderate and complex tasks.
    pub fn models(&self, role: &LineupRole) -> [String; 3] {
        let floor = self.override_of(role).and_then(|changes| changes.model.as_ref());
        selection::models(role, self.definition_of(role), floor.map(|floor| floor.value))
    }

    /// The same without any override.
    pub fn default_models(&self, role: &LineupRole) -> [String; 3] {
        selection::models(role, self.definition_of(role), None)
    }

    fn memory_scope(&self, role: &LineupRole) -> MemoryScope {
        let declared = || Some(self.definition_of(role)?.memory.as_ref()?.value);
        self.override_of(role).and_then(|changes| changes.memory).or_else(declared).unwrap_or(MemoryScope::Project)
    }
}

/// The first two numbers of a version.
pub fn version_numbers(version: &str) -> Option<[u32; 2]> {
    let mut numbers = version.trim().trim_start_matches('v').split(['.', '-']).map(str::parse);
    Some([numbers.next()?.ok()?, numbers.next().and_then(Result::ok).unwrap_or(0)])
}
