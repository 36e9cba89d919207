use crate::rules::prelude::*;

pub fn check(definition: &Definition, _: &Context) -> Option<Finding> {
    CATALOG.built_ins.contains_key(&definition.id).then(|| {
        let message = format!("{} replaces Claude Code's built-in agent of that name", code(&definition.id));
        Finding::new(Rule::BuiltInReplaced, &definition.anchor, message).help("rename it, unless that is the point")
    })
}
