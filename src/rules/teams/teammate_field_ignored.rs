use crate::host::teams::{self, Switch};
use crate::rules::prelude::*;

declare_rule! {
    id: "teammate-field-ignored",
    group: Teams,
    severity: Warning,
    checks: [Agent(check)],
}

fn check(agent: &Agent, context: &Context) -> Vec<Finding> {
    let findings = teams::lost_fields(agent.definition).filter_map(|entry| {
        let switch = Some(Switch::of(&context.session.settings)).filter(|switch| switch.is_on)?;
        let message = format!("as a teammate, {} runs without its `{}`", code(agent.id()), entry.key);
        let finding = Finding::new(&RULE, &agent.definition.key_span(entry), message);
        let finding =
            finding.related(&switch.set_at, "with teams on, a subagent that the lead names starts as a teammate");
        Some(finding.help("have its prompt load them, or set them up for the whole project").subject(&entry.key))
    });
    findings.collect()
}
