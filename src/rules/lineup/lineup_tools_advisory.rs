use crate::host::teams::Switch;
use crate::rules::prelude::*;

declare_rule! {
    id: "lineup-tools-advisory",
    group: Lineup,
    severity: Note,
    checks: [Workspace(check)],
}

fn check(workspace: &Workspace) -> Option<Finding> {
    let plugin = &workspace.lineup.as_ref()?.plugin;
    let switch = Some(Switch::of(&workspace.contexts.first()?.session.settings)).filter(|switch| switch.is_on)?;
    // The flag may be in the environment, or in a file that this run does not report on.
    let lists = plugin
        .iter()
        .flat_map(|plugin| plugin.agents.loaded())
        .filter_map(|definition| Some(definition.tools.as_ref()?.key.clone()));
    let span = switch.set_at.into_iter().chain(lists).find(|span| workspace.selection.covers(span.path()))?;
    let message = format!(
        "with teams on, Lineup's tool lists are advice only on Claude Code before {}",
        CATALOG.teams.team_create_removed
    );
    let finding = Finding::new(&RULE, &span, message);
    Some(finding.help("where TeamCreate exists, Lineup starts teammates from a prompt's text, without its definition"))
}
