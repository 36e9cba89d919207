use super::declared;
use crate::host::ModelName;
use crate::rules::prelude::*;
use crate::source::Spanned;

declare_rule! {
    id: "model-invalid",
    group: Models,
    severity: Error,
    checks: [Fields(check), Context(check_settings)],
}

fn check(document: &Document, context: &Context) -> Option<Finding> {
    let (model, name) = declared::model(document, context)?;
    finding(|| title(document), model, name, context)
}

fn check_settings(context: &Context) -> Vec<Finding> {
    let models = declared::in_settings(context).into_iter();
    let findings = models.filter_map(|(model, name)| finding(|| "the main session".to_owned(), &model, name, context));
    // A flag or a variable may name another model.
    findings.map(|finding| finding.softened_if(true)).collect()
}

fn finding(user: impl Fn() -> String, model: &Spanned<String>, name: ModelName, context: &Context) -> Option<Finding> {
    let meant = match name {
        ModelName::Invalid { meant } => meant,
        ModelName::Malformed { meant } if !context.session.settings.has_provider() => meant,
        _ => return None,
    };
    let message = format!("{} fails at its first request: {} is not a model", user(), code(&model.value));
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
