use crate::rules::prelude::*;
use crate::syntax::snippets;

declare_rule! {
    id: "skill-argument-clash",
    group: Skills,
    severity: Warning,
    checks: [Skill(check)],
}

fn check(skill: &Skill, _: &Context) -> Option<Finding> {
    let prompt = skill.prompt();
    let spans: Vec<_> = snippets::own_parameters(prompt.text()).into_iter().map(|range| prompt.part(range)).collect();
    let (first, others) = spans.split_first()?;
    let escapes = spans.iter().map(|span| Edit::new(span.range.start..span.range.start, "\\"));
    let finding = Finding::new(
        &RULE,
        first,
        format!("an argument of {} replaces {} in this code", title(skill), code(first.text())),
    )
    .label("Claude Code fills this in before any shell sees it")
    .related(others.iter().take(2), "and this")
    .help(format!("write `\\{}`", first.text()))
    .fix(Fix::meant("escape each with a backslash", escapes));
    Some(finding.subject(first.text()))
}
