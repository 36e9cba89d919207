//! Who can start a step's session, and so steer it with their text.

use serde::Serialize;

use super::arguments::has_expression;
use super::condition::admits_stranger;
use super::site::Site;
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

#[derive(Clone, Default)]
pub struct Starters {
    /// Those who can start it without write access. `*` is anyone.
    pub names: Vec<Spanned<String>>,
    /// What a stranger does to start it, such as "opens an issue".
    pub deed: Option<&'static str>,
}

impl Starters {
    /// `lists` are the inputs that name them, or `None` where nothing checks who starts the step.
    pub(super) fn of(site: &Site, lists: Option<Vec<Located>>, step: &Span) -> Self {
        let conditions: Vec<_> = site.blocks.iter().chain(&site.needed).filter_map(|block| block.text("if")).collect();
        let is_for_writers = |filter: Option<&Node>| {
            let kinds = filter.and_then(|filter| filter.get("types")).map(Node::texts).unwrap_or_default();
            !kinds.is_empty() && kinds.iter().all(|kind| ACTION.writers_activities.contains(kind))
        };
        let events = site.events().into_iter().filter(|(_, filter)| !is_for_writers(*filter));
        let public: Vec<_> = events.filter_map(|(name, _)| ACTION.public_events.get_key_value(name)).collect();
        // A compiled agentic workflow checks the starter's role in a job of its own.
        let checks_role = site.blocks.first().is_some_and(|workflow| workflow.file.text.contains(ACTION.role_check));
        // Whether strangers reach a reusable workflow depends on its callers, unless its own inputs invite them.
        let is_invited = |name: &str| name != "workflow_call" || lists.is_some();
        let open =
            public.iter().find(|(name, _)| !checks_role && is_invited(name) && admits_stranger(&conditions, name));
        let deed = open.map(|(_, event)| event.deed);
        let mut names = Vec::new();
        let mut add = |name: &str, span: Span| match name {
            "" => {}
            _ if name != "*" && !has_expression(name) => names.push(Spanned { value: name.to_owned(), span }),
            _ if public.is_empty() => {}
            _ if deed.is_some() => names.push(Spanned { value: "*".to_owned(), span }),
            _ => names.push(Spanned { value: Self::PICKED.to_owned(), span }),
        };
        match lists {
            None => {
                let on = site
                    .blocks
                    .first()
                    .and_then(|workflow| Some(workflow.file.span(workflow.node.entry("on")?.key_range.clone())));
                add("*", on.unwrap_or_else(|| step.clone()));
            }
            Some(lists) => {
                for list in lists {
                    list.text.split(',').map(str::trim).for_each(|name| add(name, list.part(name).span()));
                }
            }
        }
        Self { names, deed }
    }

    /// It stands for a name where a condition shuts strangers out.
    pub const PICKED: &str = "those that its `if` picks";

    pub fn widest(&self) -> (StartedBy, Option<&Span>) {
        match (self.names.iter().find(|name| name.value == "*"), self.names.first()) {
            (Some(anyone), _) => (StartedBy::Anyone, Some(&anyone.span)),
            (None, Some(first)) => (StartedBy::Named, Some(&first.span)),
            (None, None) => (StartedBy::Writers, None),
        }
    }
}
