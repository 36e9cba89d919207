//! `--agents`, which is strict where files are lenient.

use std::sync::Arc;

use crate::host::{CATALOG, Definition, Effect, Fault, Folder, JsonFile, Problem, Scope};
use crate::source::File;
use crate::syntax::Entry;

pub struct FlagAgents {
    pub file: Arc<File>,
    /// Empty if there is a problem, since Claude Code then does not start.
    pub folder: Arc<Folder>,
    pub problems: Vec<Problem>,
}

impl FlagAgents {
    pub fn read(file: Arc<File>) -> Self {
        let (mut definitions, mut problems) = (Vec::new(), Vec::new());
        match JsonFile::parse(Arc::clone(&file)) {
            Err(problem) => problems.push(problem),
            Ok(json) => {
                for agent in json.root.entries().iter().rev() {
                    problems.extend(faults(&file, agent));
                    let definition = Definition::from_flag(&file, agent);
                    problems.extend(definition.hooks.fatal_problem().cloned());
                    definitions.push(definition);
                }
            }
        }
        if !problems.is_empty() {
            definitions.clear();
        }
        Self { file, folder: Arc::new(Folder::of(Scope::Flag, definitions, Vec::new())), problems }
    }
}

fn faults(file: &Arc<File>, agent: &Entry) -> Vec<Problem> {
    let at = |entry: &Entry, fault: Fault| Problem::new(Effect::Fatal, file.span(entry.key_range.clone()), fault);
    let name = || agent.key.clone();
    if !agent.node.is_map() {
        return vec![at(agent, Fault::FlagAgentNotAnObject { name: name(), kind: agent.node.kind() })];
    }
    let mut problems = Vec::new();
    if agent.key.starts_with('-') {
        problems.push(at(agent, Fault::FlagAgentStartsWithDash { name: name() }));
    }
    let text = |key: &str| agent.node.get(key).and_then(|node| node.text());
    if text("description").is_none_or(str::is_empty) {
        problems.push(at(agent, Fault::FlagAgentLacks { name: name(), key: "description" }));
    }
    if text("prompt").is_none() {
        problems.push(at(agent, Fault::FlagAgentLacks { name: name(), key: "prompt" }));
    }
    for entry in agent.node.entries() {
        if let Some(field) = CATALOG.agent_fields.get(&entry.key)
            && !matches!(entry.key.as_str(), "name" | "description" | "hooks")
            && !field.cosmetic
            && !field.shape.accepts(&entry.node)
        {
            problems.push(at(
                entry,
                Fault::FlagAgentMisshapen { name: name(), key: entry.key.clone(), shape: &field.shape },
            ));
        }
    }
    problems
}
