use crate::rules::prelude::*;

declare_rule! {
    id: "plugin-field-ignored",
    group: Scopes,
    severity: Warning,
    checks: [Agent(check)],
}

fn check(agent: &Agent, _: &Context) -> Vec<Finding> {
    let definition = agent.definition;
    if !definition.is_from_plugin() {
        return Vec::new();
    }
    let entries = CATALOG.agent_fields.iter().filter_map(|(key, _)| definition.field(key));
    let findings = entries.filter(|entry| !definition.heeds(&entry.key) && !entry.node.is_null()).map(|entry| {
        let message = format!(
            "{} runs without its `{}`, which Claude Code ignores in a plugin's agents",
            code(agent.id()),
            entry.key
        );
        let help = match entry.key.as_str() {
            "hooks" => "move them to the plugin's hooks/hooks.json",
            "mcpServers" => "move them to the plugin's .mcp.json",
            _ => "remove it, and limit the agent with `tools`",
        };
        Finding::new(&RULE, &definition.key_span(entry), message).help(help).subject(&entry.key)
    });
    findings.collect()
}
