use crate::rules::prelude::*;

declare_rule! {
    id: "lineup-memory-stranded",
    group: Lineup,
    severity: Warning,
    checks: [Workspace(check)],
}

fn check(workspace: &Workspace) -> Vec<Finding> {
    let memories = workspace.lineup.iter().flat_map(|setup| &setup.memories);
    let findings = memories.flat_map(|memory| memory.stranded().iter().map(move |heading| (memory, heading))).map(
        |(memory, heading)| {
            let message = format!(
                "Lineup's {} never sees these notes on this project, which are left in user memory",
                memory.role.name
            );
            Finding::new(&RULE, heading, message)
                .related(&memory.folder.as_ref().map(Span::whole), "this is filled, so Lineup will not migrate again")
                .help("move the section to the project's MEMORY.md")
                .subject(heading.text())
        },
    );
    findings.collect()
}
