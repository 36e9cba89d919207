use crate::host::MemoryScope;
use crate::rules::prelude::*;
use crate::syntax::Entry;

declare_rule! {
    id: "memory-invalid-scope",
    group: Memory,
    severity: Error,
    checks: [Agent(check)],
}

fn check(agent: &Agent, _: &Context) -> Option<Finding> {
    let definition = agent.definition;
    let is_invalid = |entry: &&Entry| !entry.node.is_null() && !definition.frontmatter.is_misread(entry);
    if definition.memory.is_some() {
        return None;
    }
    let entry = definition.field("memory").filter(is_invalid)?;
    let written = entry.node.scalar();
    let what = written.as_deref().map_or(entry.node.kind().to_string(), code);
    let written = written.unwrap_or_default();
    let scopes = MemoryScope::ALL.map(MemoryScope::name);
    let wants_none = means_nothing(&written);
    let help = if wants_none {
        "for no memory, leave the field out".to_owned()
    } else {
        suggest_choice(&written, &scopes.map(str::to_owned))
    };
    let span = definition.value_span(entry);
    let finding = Finding::new(&RULE, &span, format!("{} has no memory: {what} is not a scope", code(agent.id())));
    Some(
        finding
            .help(help)
            .fix(near_miss(&written, scopes).map(|scope| replacing(&span, scope)))
            .subject(written)
            .softened_if(wants_none),
    )
}
