use crate::host::ModelCause;
use crate::rules::prelude::*;

declare_rule! {
    id: "model-not-allowed",
    group: Models,
    severity: Warning,
    checks: [Agent(check)],
    superseded_by: [SameFile(super::model_invalid::RULE)],
}

fn check(agent: &Agent, _: &Context) -> Option<Finding> {
    if agent.model.cause != ModelCause::NotAvailable {
        return None;
    }
    let model = agent.definition.model.as_ref()?;
    let message = format!("{} runs on its parent's model, not on {}", code(agent.id()), code(&model.value));
    let finding = Finding::new(&RULE, &model.span, message).related(&agent.model.span, "this leaves it out");
    Some(
        finding
            .help("name a model that `availableModels` lists, and that `deniedModels` does not")
            .subject(&model.value),
    )
}
