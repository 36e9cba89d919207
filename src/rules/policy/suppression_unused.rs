use crate::config::Suppression;
use crate::finding::Group;
use crate::rules::prelude::*;
use crate::source::wording::nearest;

/// `unused` covered no finding. That proves nothing about a rule that did not run.
pub fn check(unused: &Suppression, definition: &Definition, is_on: impl Fn(Rule) -> bool) -> Option<Finding> {
    let name = &unused.name;
    let mut rules = Rule::ALL.iter().copied().filter(|rule| rule.answers_to(name)).peekable();
    let (message, help) = match rules.peek() {
        None if name.is_empty() => {
            ("this comment suppresses nothing".to_owned(), "write `# lineup-lint: ignore[rule] reason`".to_owned())
        }
        None => (format!("{} is not a rule", code(name)), did_you_mean(nearest(name, Rule::selectors())?)),
        Some(rule) if rule.group() == Group::Policy => {
            (format!("a comment cannot waive `{name}`"), "only lineup-lint.toml can".to_owned())
        }
        Some(_) if !definition.loads() || !definition.frontmatter.is_whole() => return None,
        Some(_) => {
            let help = "remove it; `ignore` covers the next field, and `ignore-file` the file";
            rules.all(is_on).then(|| (format!("there is no `{name}` finding here to suppress"), help.to_owned()))?
        }
    };
    Some(Finding::new(Rule::SuppressionUnused, &unused.span, message).help(help).subject(name))
}
