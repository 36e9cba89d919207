use crate::host::{ModelName, model_name};
use crate::rules::prelude::*;
use crate::source::Spanned;

/// The model that the file names, unless the configuration vouches for it or another finding speaks for it.
pub fn model<'a>(agent: &Agent<'a>, context: &Context) -> Option<(&'a Spanned<String>, ModelName)> {
    let definition = agent.definition;
    let model = definition
        .model
        .as_ref()
        .filter(|_| definition.field("model").is_some_and(|entry| !definition.frontmatter.is_misread(entry)))?;
    let is_vouched_for = context.session.extensions.models.iter().any(|pattern| pattern.matches(&model.value));
    (!is_vouched_for).then(|| (model, ModelName::of(&model.value)))
}

/// What to write instead of a name, when no id is near enough to be sure of.
pub fn alternative(name: &str) -> String {
    match model_name::family(name) {
        Some(family) => format!("write `{family}`, which follows new releases"),
        None => "write `haiku`, `sonnet`, `opus` or `inherit`".to_owned(),
    }
}
