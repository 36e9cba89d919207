use crate::host::{DEFAULT_MODEL, ModelName, model_name};
use crate::rules::prelude::*;
use crate::source::Spanned;

/// The model that the file names, unless the configuration or the settings vouch for it, or it is misread.
pub fn model<'a>(document: &'a Document, context: &Context) -> Option<(&'a Spanned<String>, ModelName)> {
    let (model, entry) = (document.model.as_ref()?, document.field("model")?);
    (!is_vouched_for(&model.value, context) && !document.frontmatter.is_misread(entry))
        .then(|| (model, ModelName::of(&model.value)))
}

/// The same for the main session's `model` in each settings file.
pub fn in_settings(context: &Context) -> Vec<(Spanned<String>, ModelName)> {
    let files = context.settings_files.iter().filter(|file| paths::extension(&file.path) == "json");
    let named = files.filter_map(|file| file.get("model")).filter_map(|setting| {
        Some(Spanned { value: setting.entry.node.text()?.to_owned(), span: setting.value_span() })
    });
    let judged = named
        .filter(|model| !["", DEFAULT_MODEL].contains(&model.value.as_str()) && !is_vouched_for(&model.value, context));
    judged
        .map(|model| {
            let name = ModelName::of(&model.value);
            (model, name)
        })
        .collect()
}

fn is_vouched_for(name: &str, context: &Context) -> bool {
    context.session.extensions.models.iter().any(|pattern| pattern.matches(name))
        || context.session.settings.names_model(name)
}

/// What to write instead of a name, when no id is near enough to be sure of.
pub fn alternative(name: &str) -> String {
    match model_name::family(name) {
        Some(family) => format!("write `{family}`, which follows new releases"),
        None => "write `haiku`, `sonnet`, `opus` or `inherit`".to_owned(),
    }
}
