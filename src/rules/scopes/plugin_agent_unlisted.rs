use crate::rules::prelude::*;

pub fn check(context: &Context) -> Vec<Finding> {
    let findings = context.plugins.iter().flat_map(|plugin| &plugin.unlisted).map(|(path, list)| {
        let message = format!("{} does not load: the manifest's `agents` leaves it out", code(&paths::name(path)));
        let finding = Finding::new(Rule::PluginAgentUnlisted, &Span::whole(path), message)
            .related([list], "this replaces the `agents/` folder");
        finding.help("add the file to the list, or remove the list")
    });
    findings.collect()
}
