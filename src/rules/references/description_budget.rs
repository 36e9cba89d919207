use crate::rules::prelude::*;

const BYTES_PER_TOKEN: usize = 4;

pub fn check(context: &Context) -> Option<Finding> {
    let longest = context.definitions().filter(|own| own.loads()).max_by_key(|own| own.description.len())?;
    let folders = context.session.folders.iter().filter(|folder| folder.scope != Scope::BuiltIn);
    let tokens =
        folders.flat_map(|folder| folder.loaded()).map(|own| own.id.len() + own.description.len()).sum::<usize>()
            / BYTES_PER_TOKEN;
    let budget = CATALOG.loading.description_tokens;
    (tokens > budget).then(|| {
        let message = format!(
            "agents' descriptions add about {tokens} tokens to every request, and Claude Code warns from {budget}"
        );
        let span = longest.field("description").map_or(longest.anchor.clone(), |field| longest.key_span(field));
        Finding::new(Rule::DescriptionBudget, &span, message)
            .label("this is the longest")
            .help("move details into the prompts, which load only at launch")
    })
}
