//! The output of `agents`.

mod graph;
mod matrix;
mod overview;

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::Path;

use serde_json::{Map, Value, json};

use super::{Places, explanation, write_pretty, write_table};
use crate::source::Sources;

use crate::host::permissions::{Actor, Launches};
use crate::host::{Agent, CATALOG, Capability, Definition, Scope, Session, UnreadReason};
use crate::lineup::{Complexity, LINEUP, LineupRole, Setup};
use crate::privilege::{can_write_memory, memory_index};
use crate::rules::wording::Worded;
use crate::text::{all_of, masked, printable, shortened};

/// The agents that `agents` reports on.
pub struct Roster<'a> {
    pub session: &'a Session,
    pub sources: &'a Sources,
    pub agents: Vec<Agent<'a>>,
    /// By an agent's id, the models that it can run on.
    pub models: BTreeMap<&'a str, BTreeSet<String>>,
    pub lineup: Option<&'a Setup>,
    pub complexity: Option<Complexity>,
    pub places: Places<'a>,
}

impl Roster<'_> {
    pub fn write_details(&self, out: &mut dyn Write) -> io::Result<()> {
        for agent in &self.agents {
            let definition = agent.definition;
            let place = definition.path().map(|path| format!(", {}", self.places.path(path))).unwrap_or_default();
            writeln!(out, "Agent {} ({}{place})", printable(agent.id()), definition.scope())?;
            writeln!(
                out,
                "Description: {}\n",
                printable(&shortened(definition.description().lines().next().unwrap_or_default(), 200))
            )?;
            write_table("", &explanation::Fact::rows(&explanation::of_agent(agent, self.session), self.places), out)?;
            writeln!(out, "\nRuns on: {}.", printable(&all_of(self.models.get(agent.id()).into_iter().flatten())))?;
            if let Some(bytes) = self.loaded_bytes(agent) {
                writeln!(out, "Each launch loads {} of prompt, skills and memory.", kilobytes(bytes))?;
            }
            let writers = self.possible_writers();
            if let names @ [_, ..] = &memory_writers(agent, &writers)[..] {
                writeln!(out, "Can write its memory without a prompt: {}.", printable(&all_of(names)))?;
            }
            if let Some((setup, role)) = self.role(agent) {
                writeln!(out, "\nAs Lineup's {}, which {}:", role.name, role.intent)?;
                write_table("  ", &self.lineup_rows(setup, role), out)?;
            }
        }
        Ok(())
    }

    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let skipped: Vec<_> =
            self.skipped().map(|(path, reason)| json!({"path": self.places.raw(path), "reason": reason})).collect();
        let writers = self.possible_writers();
        let agents: Vec<_> = self.agents.iter().map(|agent| self.json(agent, &writers)).collect();
        write_pretty(&json!({"version": 1, "agents": agents, "skipped": skipped}), out)
    }

    /// The main session and every agent, if any agent has a memory to write.
    fn possible_writers(&self) -> Vec<Actor<'_>> {
        if self.agents.iter().all(|agent| agent.memory.is_none()) {
            return Vec::new();
        }
        Actor::all(self.session).filter(|actor| actor.skill.is_none() || actor.name == "main").collect()
    }

    /// The bytes that each launch loads: the prompt, the preloaded skills and the memory. `None` for a built-in agent.
    fn loaded_bytes(&self, agent: &Agent) -> Option<usize> {
        let definition = agent.definition;
        if definition.scope() == Scope::BuiltIn {
            return None;
        }
        let skill_named = |name: &str| {
            self.session.skill(name).or_else(|| self.session.skill(&format!("{}:{name}", definition.plugin_name()?)))
        };
        let skills = definition
            .skills
            .iter()
            .filter_map(|name| skill_named(&name.text))
            .filter(|skill| skill.person_only.is_none());
        let notes = memory_index(agent, self.session).and_then(|path| self.sources.read(&path).ok());
        let notes = notes
            .map_or(0, |file| file.text.split_inclusive('\n').take(CATALOG.memory.index_lines).map(str::len).sum());
        Some(
            definition.prompt().range.len()
                + skills.map(|skill| skill.prompt().range.len()).sum::<usize>()
                + notes.min(CATALOG.memory.index_bytes),
        )
    }

    fn json(&self, agent: &Agent, writers: &[Actor]) -> Value {
        let definition = agent.definition;
        let actor = Actor::subagent(self.session, definition);
        let path = |definition: &Definition| definition.path().map(|path| self.places.raw(path));
        let place =
            |span| if definition.scope() == Scope::BuiltIn { Value::Null } else { self.places.json(Some(span)) };
        let grants = agent.tools.granted.iter().map(
            |(name, grant)| json!({"tool": name, "cause": grant.cause.to_string(), "location": place(grant.span)}),
        );
        json!({
                    "id": agent.id(),
                    "scope": definition.scope(),
                    "path": path(definition),
                    "description": definition.description(),
                    "launches": agent.launches(),
                    "model": if self.complexity.is_some() { self.model(agent) } else { agent.model.name.clone() },
                    "runs_on": self.models.get(agent.id()),
            "effort": agent.effort(&self.session.settings),
            "loaded_bytes": self.loaded_bytes(agent),
            "memory_writers": memory_writers(agent, writers),
            "declared_model": definition.model.as_ref().map(|model| &model.value),
                    "tools": agent.tools.granted.keys().collect::<Vec<_>>(),
                    "inherits_tools": agent.tools.inherited_at.is_some(),
                    "capabilities": agent.tools.capabilities(),
                    "grants": grants.collect::<Vec<_>>(),
                    "memory": agent.memory_scope(),
                    "permission_mode": agent.permission_mode(),
        "hooks": hook_events(agent),
        "can_launch": match actor.launches() {
            Launches::Nobody => Vec::new(),
            Launches::Any => vec!["*".to_owned()],
            Launches::Listed(ids) => ids,
        },
        "guarded": agent.parts().0.iter().map(|(tool, rules)| (tool.to_string(), rules.iter().map(|rule| masked(&rule.text).into_owned()).collect())).collect::<Map<_, _>>(),
                    "shadows": self.shadows(agent).map(|hidden| json!({"scope": hidden.scope(), "path": path(hidden)})).collect::<Vec<_>>(),
                    "lineup": self.role(agent).map(|(setup, role)| self.lineup_json(setup, role)),
                })
    }

    fn lineup_json(&self, setup: &Setup, role: &LineupRole) -> Value {
        let [simple, moderate, complex] = setup.models(role);
        let memory = setup.memory_of(role).map(|memory| {
            json!({
                "scope": memory.scope,
                "folder": memory.folder.as_ref().map(|folder| self.places.raw(folder)),
                "migration_pending": !memory.pending().is_empty(),
                "stranded_sections": memory.stranded().len(),
            })
        });
        json!({
            "role": role.name,
            "models": {"simple": simple, "moderate": moderate, "complex": complex},
            "override": setup.override_of(role).map(|changes| self.places.raw(&changes.path)),
            "override_tools": self.override_tools(setup, role),
            "memory": memory,
        })
    }

    fn lineup_rows(&self, setup: &Setup, role: &LineupRole) -> Vec<Vec<String>> {
        let [simple, moderate, complex] = setup.models(role);
        let mut rows = vec![("Models", format!("simple {simple}, moderate {moderate}, complex {complex}"))];
        rows.extend(setup.override_of(role).map(|changes| ("Override", self.places.path(&changes.path))));
        rows.extend(self.override_tools(setup, role).map(|tools| ("Its tools", tools.join(", "))));
        if let Some(memory) = setup.memory_of(role) {
            let folder =
                memory.folder.as_ref().map(|folder| format!(", in {}", self.places.path(folder))).unwrap_or_default();
            rows.push(("Memory", format!("{}{folder}", memory.scope.name())));
            rows.extend(memory.pending().iter().map(|section| {
                ("To migrate", format!("{} moves there on Lineup's first run here", self.places.line(section)))
            }));
            rows.extend(memory.stranded().iter().map(|section| ("Stranded", self.places.line(section))));
        }
        rows.into_iter().map(|(heading, value)| vec![heading.to_owned(), value]).collect()
    }

    fn override_tools(&self, setup: &Setup, role: &LineupRole) -> Option<Vec<String>> {
        let list = setup.override_of(role)?.tools.as_ref()?;
        Some(self.session.resolve(list).tools.granted.keys().map(|name| name.to_string()).collect())
    }

    fn role(&self, agent: &Agent) -> Option<(&Setup, &'static LineupRole)> {
        Some((self.lineup?, LINEUP.role_of(agent.definition)?))
    }

    /// Lineup names a model at each launch, which beats the definition's.
    fn model(&self, agent: &Agent) -> String {
        let Some((setup, role)) = self.role(agent) else { return agent.model.name.clone() };
        self.complexity.map_or_else(|| setup.models(role).join("/"), |complexity| complexity.pick(setup.models(role)))
    }

    fn shadows(&self, agent: &Agent) -> impl Iterator<Item = &Definition> {
        self.session.definitions_of(agent.id()).skip(1).collect::<Vec<_>>().into_iter()
    }

    fn skipped(&self) -> impl Iterator<Item = (&Path, String)> {
        let faulty = self.session.folders.iter().flat_map(|folder| {
            let unread = folder.unread.iter().map(|unread| match &unread.reason {
                UnreadReason::Error(error) => (unread.path.as_path(), error.to_string()),
                UnreadReason::Extension => (unread.path.as_path(), "its name does not end in `.md`".to_owned()),
            });
            folder
                .definitions
                .iter()
                .filter_map(|definition| Some((definition.path()?, definition.skips.first()?.what())))
                .chain(unread)
        });
        let disabled = self.session.disabled.iter().flat_map(|folder| &folder.definitions).filter_map(|definition| {
            let reason = if definition.is_from_plugin() {
                "its plugin does not load"
            } else {
                "managed settings allow only plugins' agents"
            };
            Some((definition.path()?, reason.to_owned()))
        });
        faulty.chain(disabled)
    }
}

fn memory_writers<'a>(agent: &Agent, actors: &'a [Actor]) -> Vec<&'a str> {
    if agent.memory.is_none() {
        return Vec::new();
    }
    let is_other = |actor: &&Actor| !actor.is_subagent || actor.agent.as_ref().is_none_or(|own| own.id() != agent.id());
    actors
        .iter()
        .filter(is_other)
        .filter(|actor| can_write_memory(actor, agent))
        .map(|actor| actor.name.as_str())
        .collect()
}

fn hook_events<'a>(agent: &Agent<'a>) -> BTreeSet<&'a str> {
    agent.definition.hooks.groups.iter().map(|group| group.event.value.as_str()).collect()
}

pub fn capabilities(agent: &Agent) -> String {
    let held = agent.tools.capabilities();
    match held.len() {
        0 => "none".to_owned(),
        all if all == Capability::ALL.len() => "all".to_owned(),
        _ => held.iter().map(|capability| capability.name()).collect::<Vec<_>>().join(" "),
    }
}

fn kilobytes(bytes: usize) -> String {
    format!("{} kB", bytes.div_ceil(1000))
}
