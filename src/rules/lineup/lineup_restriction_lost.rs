use crate::lineup::LINEUP;
use crate::rules::prelude::*;

declare_rule! {
    id: "lineup-restriction-lost",
    group: Lineup,
    severity: Warning,
    checks: [Workspace(check_agents), Workspace(check_overrides)],
}

fn check_agents(workspace: &Workspace) -> Vec<Finding> {
    let agents = workspace.lineup.iter().flat_map(|setup| &setup.codex_agents).filter(|agent| !agent.is_read_only);
    let findings = agents.filter_map(|agent| {
        let role = agent.role;
        let lacks = |tool: &str| role.needed_tools(None).all(|needed| needed != tool);
        let is_read_only = lacks("Write");
        let help = match is_read_only {
            true => "add `sandbox_mode = \"read-only\"`, again after each update of Lineup",
            false => "review what it does as you would for the developer",
        };
        let message = format!("on Codex, {} can change any file and run commands", code(&role.name));
        let finding = Finding::new(&RULE, &agent.span, message)
            .label(format!("the role {}, but has no tool list here", role.intent));
        lacks("Edit").then(|| finding.help(help).subject(&role.name).noted_if(!is_read_only))
    });
    findings.collect()
}

fn check_overrides(workspace: &Workspace) -> Vec<Finding> {
    let overrides = workspace.lineup.iter().flat_map(|setup| &setup.overrides);
    let for_codex =
        overrides.filter(|changes| changes.path.ancestors().any(|folder| folder.ends_with(&LINEUP.codex_folder)));
    let findings = for_codex.filter_map(|changes| {
        let (role, list) = (changes.role?, changes.tools.as_ref()?.tools.as_ref()?);
        let finding =
            Finding::new(&RULE, &list.key, format!("on Codex, this list does not restrict {}", code(&role.name)));
        Some(finding.help("set `sandbox_mode` in the role's file for Codex instead").subject(&role.name))
    });
    findings.collect()
}
