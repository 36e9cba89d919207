use crate::host::{Fault, Hooks};
use crate::rules::prelude::*;

declare_rule! {
    id: "hook-invalid",
    group: References,
    severity: Error,
    checks: [Document(check), Context(check_settings_and_plugins)],
}

fn check(document: &Document, _: &Context) -> Vec<Finding> {
    let is_agent = document.kind == DocumentKind::Agent;
    // Hooks that are cut in two, or in a file that is no agent, are not the cause of anything.
    if document.hooks.problems.is_empty()
        || document.frontmatter.cut.is_some()
        || (is_agent && document.field("name").is_none())
    {
        return Vec::new();
    }
    findings(
        &document.hooks,
        &format!("{} {}", title(document), if is_agent { "does not load" } else { "runs without its hooks" }),
    )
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

/// Keys that are like no event are one mistake together: the hooks are written for another product.
fn findings(hooks: &Hooks, if_fatal: &str) -> Vec<Finding> {
    let finding = |problem: &Problem| {
        from_problem(&RULE, problem, if problem.is_fatal() { if_fatal } else { "a hook does not run" })
    };
    let is_foreign = |problem: &&Problem| {
        matches!(problem.fault, Fault::UnknownEvent { meant: None, .. }) && problem.effect == Effect::Partial
    };
    let (foreign, others): (Vec<_>, Vec<_>) = hooks.problems.iter().partition(is_foreign);
    let merged = foreign
        .split_first()
        .map(|(first, rest)| finding(first).related(rest.iter().map(|problem| &problem.span), "nor is this"));
    others.into_iter().map(finding).chain(merged).collect()
}
