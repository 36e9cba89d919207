use super::{edits, entries};
use crate::host::Mistake;
use crate::rules::prelude::*;

declare_rule! {
    id: "tools-malformed",
    group: Tools,
    severity: Warning,
    checks: [Agent(check)],
    superseded_by: [SamePlace(super::tools_resolve_to_nothing::RULE)],
}

fn check(agent: &Agent, _: &Context) -> Vec<Finding> {
    let (definition, id) = (agent.definition, code(agent.id()));
    let mut findings = Vec::new();
    let mut misread = entries::unknown(agent).filter(|(_, mistake)| matches!(mistake, Mistake::Punctuation(_)));
    if let Some((entry, mistake)) = misread.next() {
        let others: Vec<_> = misread.map(|(entry, _)| &entry.span).collect();
        let finding = Finding::new(&RULE, &entry.span, format!("{id} gets no tool from {}", code(&entry.text)));
        let finding =
            finding.label("this is read as one name").related(others, "and so is this").help(edits::advice(&mistake));
        findings.push(finding.subject(&entry.text).fix(edits::repunctuation(definition, "tools")));
    }
    for (span, kind) in definition.tools.iter().chain(definition.denied.as_deref()).flat_map(|list| &list.dropped) {
        let finding = Finding::new(&RULE, span, format!("{id} has a list item that is {kind}, which is dropped"));
        findings.push(finding.help("write one tool for each item, in quotes if it holds `: `").subject(span.text()));
    }
    if let Some(empty) = definition.field("tools").filter(|field| field.node.is_null()) {
        let finding =
            Finding::new(&RULE, &definition.key_span(empty), format!("{id} gets no tools: `tools` has no value"));
        findings.push(finding.help("list the tools that it needs, or write `tools: []` if it needs none"));
    }
    findings
}
