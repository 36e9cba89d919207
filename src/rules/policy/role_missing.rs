use crate::rules::prelude::*;

declare_rule! {
    id: "role-missing",
    group: Policy,
    severity: Error,
    checks: [Loaded(check)],
}

fn check(definition: &Definition, context: &Context) -> Option<Finding> {
    let config = context.config();
    let requirement = config.require_role.as_ref()?;
    if config.role_of(definition).is_some() || !context.is_shared(definition) {
        return None;
    }
    let finding = Finding::new(
        &RULE,
        &definition.anchor,
        format!("{} matches no role, so nothing limits it", code(&definition.id)),
    );
    Some(
        finding
            .related([requirement], "every agent must have one")
            .help("add its id to the `agents` of a `[[role]]`")
            .subject(&definition.id),
    )
}
