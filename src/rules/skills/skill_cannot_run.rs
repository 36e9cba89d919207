use crate::host::permissions::{Reason, Verdict};
use crate::rules::prelude::*;
use crate::syntax::prose;

declare_rule! {
    id: "skill-cannot-run",
    group: Skills,
    severity: Warning,
    checks: [Skill(check), Skill(check_starters), Context(check_callers)],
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

fn check_starters(skill: &Skill, _: &Context) -> Option<Finding> {
    let (not_for_model, not_for_people) = (skill.person_only.as_ref()?, skill.model_only()?);
    let finding = Finding::new(&RULE, not_for_model, format!("nobody can start {}", title(skill)))
        .label("the model may not start it");
    Some(
        finding
            .related([&not_for_people], "and a person may not either")
            .help("remove one of the two")
            .subject("starters"),
    )
}

/// A prompt that orders the model to start a skill which only a person may start.
fn check_callers(context: &Context) -> Vec<Finding> {
    let manual: Vec<_> =
        context.session.skills().filter(|skill| skill.person_only.is_some()).take(CANDIDATES).collect();
    if manual.is_empty() {
        return Vec::new();
    }
    let mut findings = Vec::new();
    for document in context.documents().filter(|document| document.loads) {
        let prompt = document.prompt();
        let is_meant = |skill: &Skill, name: &str| {
            let is_sibling =
                skill.plugin_name() == document.plugin_name() && skill.name.rsplit(':').next() == Some(name);
            (skill.name == name || is_sibling) && skill.file.path != document.file.path
        };
        let mut calls = prose::called_skills(prompt.text()).into_iter();
        let Some((range, skill)) =
            calls.find_map(|(range, name)| Some((range, manual.iter().find(|skill| is_meant(skill, name))?)))
        else {
            continue;
        };
        let finding = Finding::new(
            &RULE,
            &prompt.part(range),
            format!("{} tells the model to start {}, and Claude Code refuses that", title(document), title(skill)),
        );
        let finding = finding.related(&skill.person_only, "only a person may start it");
        findings.push(
            finding
                .help("remove `disable-model-invocation`, or tell the model to read that skill's file")
                .subject(&skill.name),
        );
    }
    findings
}
