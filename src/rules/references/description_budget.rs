use crate::rules::prelude::*;

declare_rule! {
    id: "description-budget",
    group: References,
    severity: Note,
    checks: [Context(check)],
}

const BYTES_PER_TOKEN: usize = 4;

fn check(context: &Context) -> Option<Finding> {
    let folders = context.session.folders.iter().filter(|folder| folder.scope != Scope::BuiltIn);
    let tokens = folders
        .flat_map(|folder| folder.loaded())
        .map(|definition| definition.id.len() + definition.description().len())
        .sum::<usize>()
        / BYTES_PER_TOKEN;
    let budget = CATALOG.loading.description_tokens;
    if tokens <= budget {
        return None;
    }
    let loaded = context.definitions().filter(|definition| definition.loads);
    let longest = loaded.max_by_key(|definition| definition.description().len())?;
    let message =
        format!("agents' descriptions add about {tokens} tokens to every request, and Claude Code warns from {budget}");
    let span = longest.field("description").map_or(longest.anchor.clone(), |field| longest.key_span(field));
    Some(
        Finding::new(&RULE, &span, message)
            .label("this is the longest")
            .help("move details into the prompts, which load only at launch"),
    )
}
