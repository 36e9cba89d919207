use crate::rules::prelude::*;

pub fn check(context: &Context) -> Vec<Finding> {
    let findings = context.tactics.misplaced.iter().map(|span| {
        Finding::new(Rule::LineupTacticMisplaced, span, "Lineup does not find this tactic")
            .help(format!("move it to {}", code(&format!(".lineup/tactics/{}.yaml", paths::stem(span.path())))))
    });
    findings.collect()
}
