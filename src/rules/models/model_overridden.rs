use crate::host::{ModelCause, model_name};
use crate::rules::prelude::*;

declare_rule! {
    id: "model-overridden",
    group: Models,
    severity: Warning,
    checks: [Agent(check)],
}

fn check(agent: &Agent, _: &Context) -> Option<Finding> {
    if agent.model.cause != ModelCause::Forced {
        return None;
    }
    let model = agent.definition.model.as_ref()?;
    (model_name::resolve(&model.value) != agent.model.name).then(|| {
        let message =
            format!("{} runs on {}, not on {}", code(agent.id()), code(&agent.model.name), code(&model.value));
        let finding =
            Finding::new(&RULE, &model.span, message).related(&agent.model.span, "this is forced on every subagent");
        finding
            .help(format!("unset {} to let each agent choose", CATALOG.variables.force_subagent_model))
            .subject(&model.value)
    })
}
