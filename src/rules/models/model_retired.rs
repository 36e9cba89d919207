use super::declared;
use crate::host::ModelName;
use crate::rules::prelude::*;

declare_rule! {
    id: "model-retired",
    group: Models,
    severity: Warning,
    checks: [Fields(check)],
}

fn check(document: &Document, context: &Context) -> Option<Finding> {
    let (model, ModelName::Retired(retired)) = declared::model(document, context)? else { return None };
    // Other providers retire models on dates of their own.
    if context.session.settings.has_provider() {
        return None;
    }
    let consequence = retired
        .moved_to
        .as_ref()
        .map_or("fails on the Anthropic API".to_owned(), |family| format!("runs on the current {family}"));
    let message = format!("{} {consequence}: {} was retired {}", title(document), code(&model.value), retired.when);
    Some(Finding::new(&RULE, &model.span, message).help(declared::alternative(&model.value)).subject(&model.value))
}
