use crate::host::{ModelName, model_name};
use crate::rules::prelude::*;
use crate::source::Spanned;

/// The model that the file names, unless the configuration or the settings vouch for it, or it is misread.
pub fn model<'a>(document: &'a Document, context: &Context) -> Option<(&'a Spanned<String>, ModelName)> {
    let (model, entry) = (document.model.as_ref()?, document.field("model")?);
    let is_vouched_for = context.session.extensions.models.iter().any(|pattern| pattern.matches(&model.value))
        || context.session.settings.names_model(&model.value);
    (!is_vouched_for && !document.frontmatter.is_misread(entry)).then(|| (model, ModelName::of(&model.value)))
}

/// What to write instead of a name, when no id is near enough to be sure of.
pub fn alternative(name: &str) -> String {
    match model_name::family(name) {
        Some(family) => format!("write `{family}`, which follows new releases"),
        None => "write `haiku`, `sonnet`, `opus` or `inherit`".to_owned(),
    }
}
