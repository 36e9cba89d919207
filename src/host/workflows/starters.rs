//! Who can start a step's session.

use serde::Serialize;

use super::arguments::has_expression;
use crate::host::ACTION;
use crate::source::{Located, Span, Spanned};
use crate::syntax::Node;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum StartedBy {
    /// Only people with write access.
    Writers,
    /// Also some people or bots that the workflow names or tests for.
    Named,
    Anyone,
}

/// Those who can start it without write access. `*` is anyone.
#[derive(Clone, Default)]
pub struct Starters(pub Vec<Spanned<String>>);

impl Starters {
    /// `lists` are the inputs that name them, or `None` for the base action, which checks nobody.
    pub(super) fn of([workflow, job, step]: [&Node; 3], lists: Option<Vec<Located>>, uses: &Span) -> Self {
        let on = workflow.get("on");
        let mut events = on.into_iter().flat_map(|on| {
            on.one_or_many().iter().filter_map(Node::text).chain(on.entries().iter().map(|event| event.key.as_str()))
        });
        let is_public = events.any(|event| ACTION.public_events.contains(&event));
        let mut conditions = [job, step].into_iter().filter_map(|owner| owner.get("if")?.text());
        // `github.actor != 'bot'` shuts out a few, and lets in everyone else.
        let picks = |condition: &str| {
            let mut tests = condition.split(['&', '|']).filter(|test| !test.contains('!'));
            tests.any(|test| ACTION.actor_tests.iter().any(|mark| test.contains(mark)))
        };
        let is_picked = conditions.any(picks);
        let mut starters = Vec::new();
        let mut add = |name: &str, span: Span| match name {
            "" => {}
            _ if name != "*" && !has_expression(name) => starters.push(Spanned { value: name.to_owned(), span }),
            _ if !is_public => {}
            _ => starters
                .push(Spanned { value: if is_picked { "those that its `if` picks" } else { "*" }.to_owned(), span }),
        };
        match lists {
            None => add("*", uses.clone()),
            Some(lists) => {
                for list in lists {
                    list.text.split(',').map(str::trim).for_each(|name| add(name, list.part(name).span()));
                }
            }
        }
        Self(starters)
    }

    pub fn widest(&self) -> (StartedBy, Option<&Span>) {
        match (self.0.iter().find(|name| name.value == "*"), self.0.first()) {
            (Some(anyone), _) => (StartedBy::Anyone, Some(&anyone.span)),
            (None, Some(first)) => (StartedBy::Named, Some(&first.span)),
            (None, None) => (StartedBy::Writers, None),
        }
    }
}
