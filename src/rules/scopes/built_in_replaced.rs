use crate::rules::prelude::*;

declare_rule! {
    id: "built-in-replaced",
    group: Scopes,
    severity: Note,
    checks: [Loaded(check)],
}

fn check(definition: &Definition, _: &Context) -> Option<Finding> {
    CATALOG.built_ins.contains_key(&definition.id).then(|| {
        let message = format!("{} replaces Claude Code's built-in agent of that name", code(&definition.id));
        Finding::new(&RULE, &definition.anchor, message).help("rename it, unless that is the point")
    })
}
