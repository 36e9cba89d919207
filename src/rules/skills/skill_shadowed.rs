use crate::finding::Severity;
use crate::rules::prelude::*;

declare_rule! {
    id: "skill-shadowed",
    group: Skills,
    severity: Warning,
    checks: [Context(check_all)],
}

/// A project that has moved its commands to skills has many, and one warning is enough for them all.
fn check_all(context: &Context) -> Vec<Finding> {
    let mut findings: Vec<_> = context.skills().filter_map(|skill| check(skill, context)).collect();
    let mut warnings = findings.iter_mut().filter(|finding| finding.severity > Severity::Note);
    if let Some(first) = warnings.next() {
        let others = warnings.map(|other| other.severity = Severity::Note).count();
        if others > 0 {
            first.message += &format!(", as with {others} more, which are notes");
        }
    }
    findings
}

fn check(skill: &Skill, context: &Context) -> Option<Finding> {
    let other = |name: &str| {
        context
            .session
            .skill(name)
            .filter(|winner| !std::ptr::eq(*winner, skill) && winner.file.path != skill.file.path)
    };
    let (winner, message) = match (other(&skill.name), other(&skill.id)) {
        (Some(winner), _) => {
            let message = format!(
                "this {} never runs here: the {} {} of that name wins",
                code(&format!("/{}", skill.name)),
                winner.scope(),
                winner.kind
            );
            (winner, message)
        }
        (None, Some(winner)) => (
            winner,
            format!("{} starts another skill, so this one is only {}", title(skill), code(&format!("/{}", skill.name))),
        ),
        (None, None) => return None,
    };
    let finding = Finding::new(&RULE, &skill.anchor, message).related([&winner.anchor], "this one wins");
    // One person's own skill is their choice, and a package may mean to replace one of its repository's.
    let is_together = context.skill_folders.iter().any(|folder| folder.holds(skill) && folder.holds(winner));
    Some(
        finding
            .help("rename one, or remove the one that is not wanted")
            .noted_if(!is_together || is_twin(skill, winner)),
    )
}

/// A copy, or a command that only leads to the skill, is kept on purpose for other versions and products.
fn is_twin(loser: &Skill, winner: &Skill) -> bool {
    let prompt = loser.prompt();
    let name = winner.name.rsplit(':').next().unwrap_or_default();
    let leads_to_it = |line: &str| line.contains(name) && line.to_ascii_lowercase().contains("skill");
    prompt.text().trim() == winner.prompt().text().trim()
        || (loser.kind == DocumentKind::Command && prompt.text().lines().any(leads_to_it))
}
