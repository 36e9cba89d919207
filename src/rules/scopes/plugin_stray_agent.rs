use crate::host::frontmatter::{Misplaced, Reading};
use crate::rules::prelude::*;

declare_rule! {
    id: "plugin-stray-agent",
    group: Scopes,
    severity: Warning,
    checks: [Definition(check)],
}

fn check(definition: &Definition) -> Option<Finding> {
    is_stray(definition).then(|| {
        let message = format!(
            "{} loads as the agent {}, with every tool",
            code(&paths::name(&definition.file.path)),
            code(&definition.id)
        );
        let finding = Finding::new(&RULE, &definition.anchor, message).label("it has none of an agent's fields");
        finding.help(
            "if it is an agent, give it frontmatter with `description` and `tools`; if not, move it out of `agents/`",
        )
    })
}

fn is_stray(definition: &Definition) -> bool {
    let frontmatter = &definition.frontmatter;
    let has_field = || frontmatter.root.entries().iter().any(|entry| CATALOG.agent_fields.recognises(&entry.key));
    definition.is_from_plugin()
        && match frontmatter.reading {
            Reading::Absent(None | Some(Misplaced::PromptOnly { .. })) => !definition.file.text.contains('\0'),
            Reading::Absent(_) | Reading::Unparsable(_) => false,
            Reading::Parsed | Reading::Repaired(_) => frontmatter.cut.is_none() && !has_field(),
        }
}
