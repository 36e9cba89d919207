use crate::host::Hooks;
use crate::rules::prelude::*;

declare_rule! {
    id: "hook-invalid",
    group: References,
    severity: Error,
    checks: [Definition(check), Context(check_settings_and_plugins)],
}

fn check(definition: &Definition) -> Vec<Finding> {
    // Hooks that are cut in two, or in a file that is no agent, are not the cause of anything.
    if definition.hooks.problems.is_empty()
        || definition.frontmatter.cut.is_some()
        || definition.field("name").is_none()
    {
        return Vec::new();
    }
    findings(&definition.hooks, &format!("{} does not load", code(&definition.id))).collect()
}

fn check_settings_and_plugins(context: &Context) -> Vec<Finding> {
    let mut found = Vec::new();
    for file in &context.settings_files {
        found.extend(findings(&file.hooks, "Claude Code ignores this whole file, with any deny rules in it"));
    }
    for plugin in &context.plugins {
        found.extend(findings(&plugin.hooks, &format!("the plugin {} does not load at all", code(&plugin.name))));
    }
    found
}

fn findings(hooks: &Hooks, if_fatal: &str) -> impl Iterator<Item = Finding> {
    hooks.problems.iter().map(move |problem| {
        from_problem(&RULE, problem, if problem.is_fatal() { if_fatal } else { "a hook does not run" })
    })
}
