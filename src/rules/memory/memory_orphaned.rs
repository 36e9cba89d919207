use foldhash::HashSet;

use crate::host::{MemoryScope, memory};
use crate::rules::prelude::*;

declare_rule! {
    id: "memory-orphaned",
    group: Memory,
    severity: Note,
    checks: [Context(check)],
}

fn check(context: &Context) -> Vec<Finding> {
    // User memory serves other projects too, whose agents are not known here.
    let mut folders = context.memory.0.iter().filter(|((scope, _), _)| *scope != MemoryScope::User).peekable();
    if folders.peek().is_none() {
        return Vec::new();
    }
    let agents = context
        .session
        .all_folders()
        .chain(context.local_plugins.all.iter().map(|plugin| &plugin.agents))
        .flat_map(|folder| &folder.definitions);
    let used: HashSet<_> = agents
        .filter_map(|definition| Some((definition.memory.as_ref()?.value, memory::folder_name(&definition.id))))
        .collect();
    let enabled = context.session.settings.enabled_plugins().into_keys().filter_map(|id| id.split('@').next());
    let absent_plugins: Vec<_> =
        enabled.filter(|name| context.session.plugins.iter().all(|plugin| plugin.name != *name)).collect();
    let orphans = folders.filter(|(key, _)| {
        !used.contains(key) && !absent_plugins.iter().any(|plugin| key.1.starts_with(&format!("{plugin}-")))
    });
    let findings = orphans.map(|((scope, name), folder)| {
        let path = folder.index.as_ref().map_or(&folder.path, |index| &index.path);
        Finding::new(
            &RULE,
            &Span::whole(path),
            format!("no agent with `memory: {}` reads the notes in {}", scope.name(), code(name)),
        )
        .help("if its agent was renamed or changed scope, move the folder; otherwise delete it")
    });
    findings.collect()
}
