use foldhash::HashSet;

use super::entries;
use crate::host::tool_name::canonical;
use crate::rules::prelude::*;

declare_rule! {
    id: "deny-removes-whole-tool",
    group: Tools,
    severity: Warning,
    checks: [Agent(check)],
}

fn check(agent: &Agent, _: &Context) -> Vec<Finding> {
    let denied = entries::denied(agent).map_or(&[][..], |list| &list.entries);
    let mut settled: HashSet<_> =
        denied.iter().filter(|entry| entry.specifier().is_none()).map(|entry| canonical(entry.name())).collect();
    let findings = denied.iter().filter_map(|entry| {
        let tool = canonical(entry.name());
        agent.tools.removed.get(tool).filter(|denial| !denial.in_settings && settled.insert(tool))?;
        let finding = Finding::new(
            &RULE,
            &entry.span,
            format!("{} loses all of {tool}, not only this use of it", code(agent.id())),
        );
        Some(
            finding
                .help("move the rule to `permissions.deny` in settings, which heeds what is in parentheses")
                .subject(tool),
        )
    });
    findings.collect()
}
