use super::declared;
use crate::host::ModelName;
use crate::rules::prelude::*;

declare_rule! {
    id: "model-invalid",
    group: Models,
    severity: Error,
    checks: [Fields(check)],
}

fn check(document: &Document, context: &Context) -> Option<Finding> {
    let (model, meant) = match declared::model(document, context)? {
        (model, ModelName::Invalid { meant }) => (model, meant),
        (model, ModelName::Malformed { meant }) if !context.session.settings.has_provider() => (model, meant),
        _ => return None,
    };
    let message = format!("{} fails at its first request: {} is not a model", title(document), code(&model.value));
    let finding = Finding::new(&RULE, &model.span, message).label("this is sent to the API as written");
    let suffix = if model.value.ends_with("[1m]") { "[1m]" } else { "" };
    let fix = meant.as_ref().map(|meant| replacing(&model.span.narrow(&model.value), &format!("{meant}{suffix}")));
    Some(
        finding
            .help(meant.as_deref().map_or_else(|| declared::alternative(&model.value), did_you_mean))
            .subject(&model.value)
            .fix(fix),
    )
}
