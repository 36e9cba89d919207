use super::declared;
use crate::host::ModelName;
use crate::rules::prelude::*;
use crate::source::Spanned;

declare_rule! {
    id: "model-retired",
    group: Models,
    severity: Warning,
    checks: [Fields(check), Context(check_settings)],
}

fn check(document: &Document, context: &Context) -> Option<Finding> {
    let (model, name) = declared::model(document, context)?;
    finding(|| title(document), model, name, context)
}

fn check_settings(context: &Context) -> Vec<Finding> {
    let models = declared::in_settings(context).into_iter();
    models.filter_map(|(model, name)| finding(|| "the main session".to_owned(), &model, name, context)).collect()
}

fn finding(user: impl Fn() -> String, model: &Spanned<String>, name: ModelName, context: &Context) -> Option<Finding> {
    let ModelName::Retired(retired) = name else { return None };
    // Other providers retire models on dates of their own.
    if context.session.settings.has_provider() {
        return None;
    }
    let consequence = retired
        .moved_to
        .as_ref()
        .map_or("fails on the Anthropic API".to_owned(), |family| format!("runs on the current {family}"));
    let message = format!("{} {consequence}: {} was retired {}", user(), code(&model.value), retired.when);
    Some(Finding::new(&RULE, &model.span, message).help(declared::alternative(&model.value)).subject(&model.value))
}
