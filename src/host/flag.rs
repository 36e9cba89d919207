//! `--agents`, which is strict where files are lenient.

use std::sync::Arc;

use super::{CATALOG, Definition, Effect, Folder, JsonFile, Problem, Scope};
use crate::source::File;
use crate::source::wording::code;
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
    let at = |entry: &Entry, what: String| Problem::new(Effect::Fatal, file.span(entry.key_range.clone()), what);
    let name = code(&agent.key);
    if !agent.node.is_map() {
        return vec![at(agent, format!("{name} is {}, not an object", agent.node.kind()))];
    }
    let mut faults = Vec::from_iter(agent.key.starts_with('-').then(|| at(agent, format!("{name} starts with `-`"))));
    let text = |key: &str| agent.node.get(key).and_then(|node| node.text());
    faults.extend(
        text("description").is_none_or(str::is_empty).then(|| at(agent, format!("{name} has no `description`"))),
    );
    faults.extend(text("prompt").is_none().then(|| at(agent, format!("{name} has no `prompt`"))));
    for entry in
        agent.node.entries().iter().filter(|entry| !matches!(entry.key.as_str(), "name" | "description" | "hooks"))
    {
        let field = CATALOG.fields.get(&entry.key).filter(|field| !field.cosmetic && !field.shape.accepts(&entry.node));
        faults.extend(field.map(|field| at(entry, format!("`{}` of {name} must be {}", entry.key, field.shape))));
    }
    faults
}
