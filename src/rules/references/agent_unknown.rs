use crate::host::{Layer, ToolEntry, tool_name};
use crate::rules::prelude::*;

declare_rule! {
    id: "agent-unknown",
    group: References,
    severity: Warning,
    checks: [Agent(check), Context(check_settings_and_hooks)],
}

/// Suggestions are sought among this many ids, so that many unknown names among many agents stay cheap.
const CANDIDATES: usize = 200;

fn check(agent: &Agent, context: &Context) -> Vec<Finding> {
    let entries = agent.definition.tools.iter().flat_map(|list| &list.entries);
    let named = entries.filter(|entry| tool_name::launches_agents(entry.name())).flat_map(ToolEntry::named_agents);
    named
        .filter_map(|id| unknown(context, id.value, &id.span, &format!("{} cannot launch it", code(agent.id()))))
        .collect()
}

fn check_settings_and_hooks(context: &Context) -> Vec<Finding> {
    let mut findings = Vec::new();
    // Personal and managed settings also serve other projects, which have other agents.
    let is_general = |span: &Span| {
        context
            .session
            .settings
            .files
            .iter()
            .any(|file| file.path == span.path() && matches!(file.layer, Layer::User | Layer::Managed))
    };
    for setting in context.settings_files.iter().filter_map(|file| file.get("agent")) {
        let id = setting.entry.node.text().filter(|id| !id.is_empty());
        findings.extend(
            id.and_then(|id| unknown(context, id, &setting.value_span().narrow(id), "it cannot be the main agent")),
        );
    }
    let is_judged_here = |rule: &&ToolEntry| context.settings_files.iter().any(|file| file.path == rule.span.path());
    let denied = context
        .session
        .settings
        .deny_rules
        .iter()
        .filter(is_judged_here)
        .filter(|rule| tool_name::launches_agents(rule.name()));
    for id in denied.filter_map(|rule| rule.span.clone().locate(["(", rule.specifier()?].into_iter()).last()) {
        findings.extend(unknown(context, id.value, &id.span, "this rule blocks nothing"));
    }
    let groups = context
        .hooks()
        .flat_map(|hooks| &hooks.groups)
        .filter(|group| CATALOG.hooks.match_agents.contains(&group.event.value));
    for name in groups.flat_map(|group| group.matched_names()) {
        findings.extend(unknown(context, name.value, &name.span, "this hook does not run for it"));
    }
    findings
        .retain(|finding| !is_general(&finding.span) || finding.help.as_ref().is_some_and(|help| help.ends_with('?')));
    findings
}

fn unknown(context: &Context, id: &str, span: &Span, consequence: &str) -> Option<Finding> {
    let plugins = || context.session.plugins.iter().chain(context.local_plugins.iter());
    let folders = || context.session.all_folders().chain(context.local_plugins.iter().map(|plugin| &plugin.agents));
    let is_in_absent_plugin = |(prefix, _): (&str, &str)| {
        let is_enabled =
            context.session.settings.enabled_plugins().keys().any(|enabled| enabled.split('@').next() == Some(prefix));
        is_enabled && plugins().all(|plugin| plugin.name != prefix)
    };
    if folders().any(|folder| folder.mentions(id)) || id.split_once(':').is_some_and(is_in_absent_plugin) {
        return None;
    }
    let ids = || folders().flat_map(|folder| folder.loaded()).map(|definition| definition.id.as_str()).take(CANDIDATES);
    let prefixed = plugins()
        .find_map(|plugin| plugin.agents.named(&format!("{}:{id}", plugin.name)).next())
        .map(|definition| definition.id.as_str());
    let help = match prefixed.or_else(|| ids().find(|known| known.rsplit(':').next() == Some(id))) {
        Some(meant) => format!("a plugin's agents carry its name; {}", did_you_mean(meant)),
        None => near_miss(id, ids())
            .map_or("define it, or remove the name; `lineup-lint agents` lists the ids".into(), did_you_mean),
    };
    Some(Finding::new(&RULE, span, format!("no agent is called {}, so {consequence}", code(id))).help(help).subject(id))
}
