use foldhash::HashSet;

use super::agent_names;
use crate::host::permissions::{List, Target};
use crate::host::{Layer, ToolEntry, tool_name};
use crate::rules::prelude::*;
use crate::syntax::orders;

declare_rule! {
    id: "agent-unknown",
    group: References,
    severity: Warning,
    checks: [Document(check_prompt), Agent(check), Context(check_settings_and_hooks)],
}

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
    let rules = context.settings_files.iter().filter(|file| !file.is_void).flat_map(|file| &file.rules);
    let denied =
        rules.filter(|rule| rule.list == List::Deny && rule.tool == "Agent" && matches!(rule.target, Target::Name(_)));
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

fn check_prompt(document: &Document, context: &Context) -> Vec<Finding> {
    let (prompt, mut seen) = (document.prompt(), HashSet::default());
    let is_elsewhere = |id: &str| match id.split_once(':') {
        // Another plugin's agents cannot be known from here.
        Some((plugin, _)) => {
            !context.local_plugins.has(plugin) && context.session.plugins.iter().all(|loaded| loaded.name != plugin)
        }
        None => context.session.winner_in_any_spelling(id).is_some(),
    };
    let ids = orders::launched_agents(prompt.text()).into_iter().filter(|(_, id)| document.loads && seen.insert(*id));
    let ids = ids.filter(|(_, id)| !agent_names::may_exist(context, id) && !is_elsewhere(id));
    let findings = ids.filter_map(|(range, id)| {
        let span = prompt.part(range);
        let is_own = |meant: &&str| meant.split(':').next() == document.plugin_name();
        let fix = agent_names::prefixed(context, id).filter(is_own).map(|meant| replacing(&span, meant));
        // An agent that names itself says how it is launched, and launches nothing.
        let is_itself = document.kind == DocumentKind::Agent && document.id.rsplit(':').next() == Some(id);
        Some(
            unknown(context, id, &span, &format!("{} cannot launch it", title(document)))?.fix(fix).noted_if(is_itself),
        )
    });
    findings.collect()
}

fn unknown(context: &Context, id: &str, span: &Span, consequence: &str) -> Option<Finding> {
    if agent_names::may_exist(context, id) {
        return None;
    }
    let finding = Finding::new(&RULE, span, format!("no agent is called {}, so {consequence}", code(id)));
    Some(finding.help(agent_names::help(context, id)).subject(id))
}
