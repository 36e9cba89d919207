use super::declared;
use crate::host::ModelName;
use crate::rules::prelude::*;

declare_rule! {
    id: "model-unknown",
    group: Models,
    severity: Warning,
    checks: [Fields(check)],
}

fn check(document: &Document, context: &Context) -> Option<Finding> {
    let (model, ModelName::NeedsProvider | ModelName::Unreleased) = declared::model(document, context)? else {
        return None;
    };
    (!context.session.settings.has_provider()).then(|| {
        let message = format!(
            "{} runs only through a provider that has {}, and none is set",
            title(document),
            code(&model.value)
        );
        let help =
            format!("{}; or, if your provider has it, add it to `known-models`", declared::alternative(&model.value));
        Finding::new(&RULE, &model.span, message)
            .label("the Anthropic API has no such model")
            .help(help)
            .subject(&model.value)
    })
}
