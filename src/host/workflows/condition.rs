//! Whether a stranger can make an `if` condition true.
//!
//! `author_association == 'MEMBER'` shuts a stranger out, and the same with `|| contains(body, '@claude')` does not. A
//! condition that is not understood restricts nobody.

use github_actions_expressions::call::{Call, Function};
use github_actions_expressions::context::Context;
use github_actions_expressions::literal::Literal;
use github_actions_expressions::op::{BinExpr, BinOp};
use github_actions_expressions::{Expr, SpannedExpr};

use crate::host::ACTION;
use crate::source::limits;

/// Somebody without write access, who causes an event.
struct Stranger<'a> {
    event: &'a str,
    association: &'a str,
}

/// What is known of a value when a stranger causes the event.
enum Known<'a> {
    Text(&'a str),
    /// It is the stranger's own, and so differs from every name that the repository's owners choose.
    Foreign,
    Nothing,
}

pub(super) fn admits_stranger(conditions: &[&str], event: &str) -> bool {
    // Any text beside an expression makes a string, which is always true. The line end of `if: |` is enough.
    let bare = conditions
        .iter()
        .map(|text| text.strip_prefix("${{").and_then(|rest| rest.strip_suffix("}}")).unwrap_or(text.trim()));
    let parsed: Vec<_> =
        bare.filter(|text| text.len() <= limits::RULE_BYTES).filter_map(|text| Expr::parse(text).ok()).collect();
    ACTION.stranger_associations.iter().any(|association| {
        let stranger = Stranger { event, association };
        parsed.iter().all(|condition| stranger.truth(condition) != Some(false))
    })
}

impl Stranger<'_> {
    /// `None` if it may be either.
    fn truth(&self, expression: &SpannedExpr) -> Option<bool> {
        match &expression.inner {
            Expr::Literal(Literal::Boolean(value)) => Some(*value),
            Expr::UnExpr { expr, .. } => self.truth(expr).map(|value| !value),
            Expr::BinExpr(BinExpr { lhs, op: op @ (BinOp::And | BinOp::Or), rhs }) => {
                let (decisive, sides) = (*op == BinOp::Or, [self.truth(lhs), self.truth(rhs)]);
                if sides.contains(&Some(decisive)) { Some(decisive) } else { sides[0].and(sides[1]) }
            }
            Expr::BinExpr(BinExpr { lhs, op: op @ (BinOp::Eq | BinOp::Neq), rhs }) => {
                let is_equal = self.equality(lhs, rhs).or_else(|| self.equality(rhs, lhs))?;
                Some(is_equal == (*op == BinOp::Eq))
            }
            Expr::Call(Call { func: Function::Contains, args }) => self.containment(args.first()?, args.get(1)?),
            Expr::Context(context) if path_of(context).ends_with("head.repo.fork") => Some(true),
            _ => None,
        }
    }

    fn equality(&self, one: &SpannedExpr, other: &SpannedExpr) -> Option<bool> {
        match (self.known(one), &other.inner) {
            (Known::Text(text), Expr::Literal(Literal::String(wanted))) => Some(text.eq_ignore_ascii_case(wanted)),
            (Known::Foreign, _) if is_chosen_by_owners(other) => Some(false),
            (_, Expr::Literal(Literal::Boolean(wanted))) => self.truth(one).map(|value| value == *wanted),
            _ => None,
        }
    }

    fn containment(&self, list: &SpannedExpr, item: &SpannedExpr) -> Option<bool> {
        match (self.known(list), self.known(item)) {
            (_, Known::Text(text)) => Some(literal_of(list)?.to_uppercase().contains(&text.to_uppercase())),
            (_, Known::Foreign) if is_chosen_by_owners(list) => Some(false),
            // A stranger cannot add a label, but may choose a login that holds any text.
            (Known::Foreign, _) if list.origin.raw.contains("label") && is_chosen_by_owners(item) => Some(false),
            _ => None,
        }
    }

    fn known(&self, expression: &SpannedExpr) -> Known<'_> {
        let Expr::Context(context) = &expression.inner else { return Known::Nothing };
        let path = path_of(context);
        let object = ACTION.public_events.get(self.event).map_or("", |event| event.object);
        let own = path.strip_prefix("github.event.").and_then(|rest| rest.strip_prefix(object));
        match (path.as_str(), own) {
            ("github.event_name", _) => Known::Text(self.event),
            (_, Some(".author_association")) => Known::Text(self.association),
            (_, Some(".user.login" | ".user.id" | ".actor.login")) => Known::Foreign,
            _ if ACTION.foreign_values.iter().any(|ending| path.ends_with(ending)) => Known::Foreign,
            // The other objects of an event are empty, as `comment` is when an issue is opened.
            _ if path.ends_with(".author_association") && self.lacks_object(&path) => Known::Text(""),
            _ => Known::Nothing,
        }
    }

    fn lacks_object(&self, path: &str) -> bool {
        let object = path.split('.').nth(2).unwrap_or_default();
        ACTION
            .public_events
            .get(self.event)
            .is_some_and(|event| !event.object.is_empty() && !event.others.contains(&object))
    }
}

fn path_of(context: &Context) -> String {
    context.as_pattern().unwrap_or_default().to_ascii_lowercase()
}

/// The text of a string, or of the string in `fromJSON('…')`.
fn literal_of<'e>(expression: &'e SpannedExpr) -> Option<&'e str> {
    match &expression.inner {
        Expr::Literal(Literal::String(text)) => Some(text),
        Expr::Call(Call { func: Function::FromJSON, args }) => literal_of(args.first()?),
        _ => None,
    }
}

fn is_chosen_by_owners(expression: &SpannedExpr) -> bool {
    match &expression.inner {
        Expr::Literal(_) => true,
        Expr::Call(Call { func: Function::FromJSON, args }) => args.iter().all(is_chosen_by_owners),
        Expr::Context(context) => ["vars.", "github.repository", "github.event.repository."]
            .iter()
            .any(|start| path_of(context).starts_with(start)),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::admits_stranger;

    #[test]
    fn only_a_condition_that_is_false_for_every_stranger_restricts() {
        let member = "github.event.comment.author_association == 'MEMBER'";
        let mention = "contains(github.event.comment.body, '@claude')";
        for (condition, is_admitted) in [
            (member.to_owned(), false),
            (format!("${{{{ {member} && {mention} }}}}"), false),
            (format!("{member}\n"), false),
            (format!("${{{{ {member} }}}}\n"), true),
            (format!(" ${{{{ {member} }}}}"), true),
            (format!("{member} || {mention}"), true),
            (format!("!({member})"), true),
            (format!("${{{{ {member} }}}} && {mention}"), true),
            ("github.event.comment.author_association != 'NONE'".to_owned(), true),
            ("github.event.issue.author_association == 'OWNER'".to_owned(), true),
            (r#"contains(fromJSON('["OWNER","MEMBER"]'), github.event.comment.author_association)"#.to_owned(), false),
            ("github.actor == github.repository_owner".to_owned(), false),
            ("github.actor != 'bot'".to_owned(), true),
            ("contains(github.actor, 'bot')".to_owned(), true),
            ("contains(github.event.issue.labels.*.name, 'safe')".to_owned(), false),
            ("github.event_name == 'workflow_dispatch'".to_owned(), false),
            ("needs.check.outputs.ok == 'true'".to_owned(), true),
            ("((".to_owned(), true),
        ] {
            assert_eq!(admits_stranger(&[&condition], "issue_comment"), is_admitted, "{condition}");
        }
    }
}
