use crate::finding::Severity;
use crate::rules::prelude::*;
use crate::syntax::prose;

declare_rule! {
    id: "skill-restricts-nothing",
    group: Skills,
    severity: Note,
    checks: [Skill(check)],
}

fn check(skill: &Skill, context: &Context) -> Option<Finding> {
    if skill.grants.is_empty() {
        return None;
    }
    let entry = skill.field("allowed-tools")?;
    let capabilities: Vec<_> = skill
        .grants
        .iter()
        .map(|rule| CATALOG.tool(&rule.tool).map_or(Capability::Mcp, |(_, tool)| tool.can))
        .collect();
    let lacks_write = skill.denials.for_tool("Write").is_some()
        || context.session.fork_of(skill).is_some_and(|agent| !context.session.resolve(agent).tools.holds("Write"));
    if lacks_write || capabilities.contains(&Capability::Write) {
        return None;
    }
    let description = skill.field("description").map(|field| (skill.value_span(field), true));
    let claim = description.into_iter().chain([(skill.prompt(), false)]).find_map(|(span, is_description)| {
        let claim = prose::read_only_claim(span.text(), is_description)?;
        Some(span.part(claim))
    });
    // A list that approves only what needs no approval can only be meant as a limit.
    if claim.is_none()
        && !capabilities.iter().all(|capability| matches!(capability, Capability::Read | Capability::None))
    {
        return None;
    }
    let said = if claim.is_some() { " is said to be read-only, but" } else { "" };
    let finding =
        Finding::new(&RULE, &skill.key_span(entry), format!("{}{said} can use every tool of its caller", title(skill)))
            .label("this approves tools, and takes none away")
            .related(&claim, "it is called read-only here")
            .help("add `disallowed-tools: Write, Edit`, or fork it to an agent that lists its tools");
    Some(Finding { severity: if claim.is_some() { Severity::Warning } else { Severity::Note }, ..finding })
}
