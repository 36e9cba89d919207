//! Which skill wins each name in a session.

use std::sync::Arc;

use foldhash::HashMap;

use super::{Skill, SkillFolder};
use crate::host::{CATALOG, Definition, DocumentKind, Scope, Session, model_name};

/// A folder's position in a session, and a skill's in that folder.
type Position = (usize, usize);

#[derive(Default)]
pub struct SkillRoster {
    winners: Vec<Position>,
    /// Every spelling that starts a skill.
    by_name: HashMap<String, Position>,
}

impl SkillRoster {
    pub fn of(folders: &[Arc<SkillFolder>]) -> Self {
        let all = folders
            .iter()
            .enumerate()
            .flat_map(|(at, folder)| folder.skills.iter().enumerate().map(move |(index, skill)| ((at, index), skill)));
        let mut all: Vec<_> = all.collect();
        // Unlike an agent, the user's beats the project's.
        all.sort_by_key(|(_, skill)| {
            (skill.kind == DocumentKind::Command, skill.scope() != Scope::Managed, skill.scope() != Scope::User)
        });
        let mut by_name = HashMap::default();
        all.retain(|(position, skill)| by_name.entry(skill.name.clone()).or_insert(*position) == position);
        for (position, skill) in &all {
            if let Some(alias) = skill.alias.as_ref().filter(|alias| **alias != skill.name) {
                by_name.entry(alias.clone()).or_insert(*position);
            }
        }
        Self { winners: all.into_iter().map(|(position, _)| position).collect(), by_name }
    }
}

impl Session {
    /// The skills and commands that win.
    pub fn skills(&self) -> impl Iterator<Item = &Skill> {
        self.skill_roster().winners.iter().filter_map(|position| self.skill_at(*position))
    }

    /// By its id, or by the other spelling that starts it.
    pub fn skill(&self, name: &str) -> Option<&Skill> {
        self.skill_at(*self.skill_roster().by_name.get(name)?)
    }

    /// As Claude Code lists it: by its `name` field, unless another skill has taken that.
    pub fn skill_id<'a>(&self, skill: &'a Skill) -> &'a str {
        if self.skill(&skill.id).is_none_or(|winner| std::ptr::eq(winner, skill)) { &skill.id } else { &skill.name }
    }

    /// The agent that a skill really forks to. An id that is not exactly one falls back to the default.
    pub fn fork_of(&self, skill: &Skill) -> Option<&Definition> {
        skill.fork.as_ref()?;
        skill.text("agent").and_then(|id| self.winner(id.value)).or_else(|| self.winner(&CATALOG.skills.default_agent))
    }

    /// In a fork its own model beats the agent's.
    pub fn skill_model(&self, skill: &Skill) -> String {
        let declared = skill
            .model
            .as_ref()
            .map(|model| model_name::resolve(&model.value))
            .filter(|model| model != model_name::INHERIT);
        let of_agent = || Some(self.resolve(self.fork_of(skill)?).model.name);
        declared.or_else(of_agent).unwrap_or_else(|| model_name::INHERIT.to_owned())
    }

    /// Whether it gets as far as its prompt, when it is started without arguments.
    pub fn skill_runs(&self, skill: &Skill) -> bool {
        self.aborting_commands(skill, false).is_empty()
            && self.fork_of(skill).is_none_or(|agent| !self.resolve(agent).tools.resolve_to_nothing())
    }

    fn skill_at(&self, (folder, index): Position) -> Option<&Skill> {
        self.skill_folders.get(folder)?.skills.get(index)
    }
}
