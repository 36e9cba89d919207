//! Whether a name is an agent's, and which agent it was meant to be.

use crate::rules::prelude::*;

/// Whether any file here is written as this agent, or a plugin that is not on this machine may have it.
pub fn may_exist(context: &Context, id: &str) -> bool {
    let session = &context.session;
    let is_in_absent_plugin = |(prefix, _): (&str, &str)| {
        let is_enabled =
            session.settings.enabled_plugins().keys().any(|enabled| enabled.split('@').next() == Some(prefix));
        is_enabled && !context.local_plugins.has(prefix) && session.plugins.iter().all(|plugin| plugin.name != prefix)
    };
    id == CATALOG.skills.fork_agent
        || session.all_folders().any(|folder| folder.mentions(id))
        || context.local_plugins.agent_id(id) == Some(id)
        || id.split_once(':').is_some_and(is_in_absent_plugin)
}

/// The plugin's agent that `id` names without its prefix. The session's own plugins come first.
pub fn prefixed<'a>(context: &'a Context, id: &str) -> Option<&'a str> {
    let loaded = context
        .session
        .plugins
        .iter()
        .rev()
        .find_map(|plugin| plugin.agents.named(&format!("{}:{id}", plugin.name)).next());
    loaded
        .map(|definition| definition.id.as_str())
        .or_else(|| context.local_plugins.agent_id(id).filter(|meant| *meant != id))
}

pub fn meant<'a>(context: &'a Context, id: &str) -> Option<&'a str> {
    let ids =
        context.session.all_folders().rev().flat_map(|folder| folder.loaded()).map(|definition| definition.id.as_str());
    prefixed(context, id).or_else(|| near_miss(id, ids.take(CANDIDATES)))
}

pub fn help(context: &Context, id: &str) -> String {
    match (prefixed(context, id), meant(context, id)) {
        (Some(meant), _) => format!("a plugin's agents carry its name; {}", did_you_mean(meant)),
        (None, Some(meant)) => did_you_mean(meant),
        (None, None) => "define it, or remove the name; `lineup-lint agents` lists the ids".to_owned(),
    }
}
