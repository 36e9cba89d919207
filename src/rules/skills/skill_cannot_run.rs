use crate::host::permissions::{Reason, Verdict};
use crate::rules::prelude::*;

declare_rule! {
    id: "skill-cannot-run",
    group: Skills,
    severity: Warning,
    checks: [Skill(check)],
}

fn check(skill: &Skill, context: &Context) -> Option<Finding> {
    let aborting = context.session.aborting_commands(skill, true);
    let ((injected, decision), others) = aborting.split_first()?;
    let ground = decision.grounds.first()?;
    let part = decision
        .parts
        .iter()
        .find(|(_, part)| part.verdict == decision.verdict)
        .map_or(injected.value.as_str(), |(text, _)| text);
    let help = match (&ground.reason, decision.verdict) {
        (Reason::NoRule | Reason::ReadOnlyInComplexLine, Verdict::Ask) => {
            let words: Vec<_> =
                part.split_whitespace().take(2).take_while(|word| !word.starts_with(['-', '"', '\'', '$'])).collect();
            format!(
                "add {} to `allowed-tools`; if it is only an example, put no blank before the `!`",
                command(&format!("Bash({} *)", words.join(" ")))
            )
        }
        _ => "move it into a script that `allowed-tools` names, or tell the model to run it".to_owned(),
    };
    let finding = Finding::new(
        &RULE,
        &injected.span,
        format!("{} aborts as it starts: a command in it is not pre-approved", title(skill)),
    )
    .label(ground.reason.what())
    .related(&ground.span, "because of this")
    .related(others.iter().map(|(other, _)| &other.span).take(3), "nor is this");
    Some(finding.help(help))
}
