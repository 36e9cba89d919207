use crate::rules::prelude::*;

declare_rule! {
    id: "plugin-agent-unlisted",
    group: Scopes,
    severity: Warning,
    checks: [Context(check)],
}

fn check(context: &Context) -> Vec<Finding> {
    let findings = context.plugins.iter().flat_map(|plugin| &plugin.unlisted).map(|(path, list)| {
        let message = format!("{} does not load: the manifest's `agents` leaves it out", code(&paths::name(path)));
        let finding =
            Finding::new(&RULE, &Span::whole(path), message).related([list], "this replaces the `agents/` folder");
        finding.help("add the file to the list, or remove the list")
    });
    findings.collect()
}
