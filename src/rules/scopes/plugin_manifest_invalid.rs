use crate::rules::prelude::*;

declare_rule! {
    id: "plugin-manifest-invalid",
    group: Scopes,
    severity: Error,
    checks: [Context(check), Workspace(check_marketplaces)],
}

fn check(context: &Context) -> Vec<Finding> {
    let problems =
        context.plugins.iter().flat_map(|plugin| plugin.problems.iter().map(move |problem| (plugin, problem)));
    let findings = problems.map(|(plugin, problem)| {
        let consequence = if problem.is_fatal() { "does not load at all" } else { "loads only in part" };
        from_problem(&RULE, problem, &format!("the plugin {} {consequence}", code(&plugin.name)))
    });
    findings.collect()
}

fn check_marketplaces(workspace: &Workspace) -> Vec<Finding> {
    let findings = workspace.marketplaces.iter().flat_map(|marketplace| &marketplace.problems).map(|problem| {
        let is_about_whole =
            problem.is_fatal() || problem.span.range.start == problem.span.file.text.find('{').unwrap_or(0);
        let consequence =
            if is_about_whole { "this marketplace cannot be added" } else { "a plugin cannot be installed" };
        from_problem(&RULE, problem, consequence)
    });
    findings.collect()
}
