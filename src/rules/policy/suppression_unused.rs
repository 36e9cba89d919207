use crate::finding::Group;
use crate::rules::RULES;
use crate::rules::declare::UnusedSuppression;
use crate::rules::prelude::*;
use crate::text::nearest;

declare_rule! {
    id: "suppression-unused",
    group: Policy,
    severity: Warning,
    checks: [Suppression(check)],
}

/// That a comment covered no finding proves nothing about a rule that did not run.
fn check(&UnusedSuppression { suppression, document, is_on }: &UnusedSuppression) -> Option<Finding> {
    let name = &suppression.name;
    let mut rules = RULES.iter().copied().filter(|rule| rule.answers_to(name)).peekable();
    let mut fix = None;
    let (message, help) = match rules.peek() {
        None if name.is_empty() => {
            ("this comment suppresses nothing".to_owned(), "write `# lineup-lint: ignore[rule] reason`".to_owned())
        }
        None => {
            fix = near_miss(name, Rule::selectors(&RULES)).map(|meant| replacing(&suppression.span, meant));
            (format!("{} is not a rule", code(name)), did_you_mean(nearest(name, Rule::selectors(&RULES))?))
        }
        Some(rule) if rule.group == Group::Policy => {
            (format!("a comment cannot waive `{name}`"), "only lineup-lint.toml can".to_owned())
        }
        Some(_) => {
            if (document.kind == DocumentKind::Agent && !document.is_read_whole()) || !rules.all(is_on) {
                return None;
            }
            fix = Some(Fix::safe("remove the suppression", [suppression.removal()]));
            let help = "remove it; `ignore` covers the next field, and `ignore-file` the file";
            (format!("there is no `{name}` finding here to suppress"), help.to_owned())
        }
    };
    Some(Finding::new(&RULE, &suppression.span, message).help(help).subject(name).fix(fix))
}
