//! The models that agents really run on. An agent that inherits runs on the model of whoever launched it.

use std::collections::{BTreeMap, BTreeSet};

use super::agent::Model;
use super::model_name::INHERIT;
use crate::host::Session;
use crate::host::permissions::{Actor, Launches};

/// Stands for the main session's model where no file and no variable names one.
pub const DEFAULT_MODEL: &str = "default";

type Models = BTreeSet<String>;

/// By the id of each agent.
pub fn models_by_agent(session: &Session) -> BTreeMap<&str, Models> {
    let main = Actor::main(session);
    let of_main = Models::from([Model::of_main(session).unwrap_or_else(|| DEFAULT_MODEL.to_owned())]);
    let agents: Vec<_> =
        session.roster().into_iter().map(|(id, definition)| (id, Actor::subagent(session, definition))).collect();
    let own = |actor: &Actor| actor.agent.as_ref().map(|agent| agent.model.name.clone()).filter(|name| name != INHERIT);
    let mut models: BTreeMap<_, Models> =
        agents.iter().map(|(id, actor)| (*id, own(actor).into_iter().collect())).collect();
    let heirs: BTreeSet<_> = agents.iter().filter(|(_, actor)| own(actor).is_none()).map(|(id, _)| *id).collect();
    for skill in session.skills() {
        if let Some(agent) = session.fork_of(skill).filter(|agent| heirs.contains(agent.id.as_str()))
            && let Some(found) = models.get_mut(agent.id.as_str())
        {
            found.extend(
                skill
                    .model
                    .as_ref()
                    .map(|model| super::model_name::resolve(&model.value))
                    .filter(|name| name != INHERIT),
            );
        }
    }

    let launchers: Vec<_> =
        agents.iter().map(|(id, actor)| (Some(*id), actor.launches())).chain([(None, main.launches())]).collect();
    let total = |models: &BTreeMap<&str, Models>| models.values().map(Models::len).sum::<usize>();
    // Each round passes the models one launch further, and Claude Code nests only a few launches.
    for _ in 0..crate::source::limits::NESTING {
        let (known, mut for_all) = (total(&models), Models::new());
        for (id, launches) in &launchers {
            let passed = id.and_then(|id| models.get(id)).unwrap_or(&of_main).clone();
            match launches {
                Launches::Nobody => {}
                Launches::Any => for_all.extend(passed),
                Launches::Listed(ids) => {
                    for id in ids.iter().filter_map(|id| heirs.get(id.as_str())) {
                        models.entry(id).or_default().extend(passed.clone());
                    }
                }
            }
        }
        heirs.iter().for_each(|id| models.entry(id).or_default().extend(for_all.clone()));
        if total(&models) == known {
            break;
        }
    }
    // An agent that nobody launches can still be started as the main one.
    models.values_mut().filter(|found| found.is_empty()).for_each(|found| found.clone_from(&of_main));
    models
}
