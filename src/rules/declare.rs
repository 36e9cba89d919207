//! How a rule declares itself, and the list that the declarations make.

use std::cmp::Reverse;
use std::sync::LazyLock;

use crate::config::{Exception, Suppression};
use crate::finding::{Finding, Rule};
use crate::host::{Agent, Definition, Document, Skill};
use crate::project::{Context, Workspace};

/// A rule's function, by what it looks at.
#[derive(Clone, Copy)]
pub(super) enum RuleFunction {
    /// Any document, even one that does not load.
    Document(fn(&Document, &Context, &mut Vec<Finding>)),
    /// A document that loads with the fields that its author wrote.
    Fields(fn(&Document, &Context, &mut Vec<Finding>)),
    /// Any agent's document.
    Definition(fn(&Definition, &mut Vec<Finding>)),
    /// A definition that loads, however wrongly it is read.
    Loaded(fn(&Definition, &Context, &mut Vec<Finding>)),
    /// An agent that loads with the fields that its author wrote.
    Agent(fn(&Agent, &Context, &mut Vec<Finding>)),
    /// A skill or a command.
    Skill(fn(&Skill, &Context, &mut Vec<Finding>)),
    Context(fn(&Context, &mut Vec<Finding>)),
    Workspace(fn(&Workspace, &mut Vec<Finding>)),
    /// An exception that waives nothing.
    Exception(fn(&Exception, &mut Vec<Finding>)),
    /// A comment that covered no finding.
    Suppression(fn(&UnusedSuppression, &mut Vec<Finding>)),
}

pub(super) struct UnusedSuppression<'a> {
    pub suppression: &'a Suppression,
    pub document: &'a Document,
    /// Whether a rule ran on this document.
    pub is_on: &'a dyn Fn(&Rule) -> bool,
}

pub(super) struct Declaration {
    pub rule: &'static Rule,
    pub checks: &'static [RuleFunction],
}

inventory::collect!(Declaration);

/// Every rule, in the order in which they are listed.
pub static RULES: LazyLock<Vec<&'static Rule>> = LazyLock::new(|| {
    let mut rules: Vec<_> = inventory::iter::<Declaration>().map(|declaration| declaration.rule).collect();
    rules.sort_by_key(|rule| (rule.group, Reverse(rule.severity), rule.id));
    rules
});

pub(super) type Checks = [RuleFunction];

/// The functions of the rules that are on. A rule that is off costs nothing.
pub(super) fn checks(is_on: impl Fn(&Rule) -> bool) -> Vec<RuleFunction> {
    let declarations = inventory::iter::<Declaration>().filter(|declaration| is_on(declaration.rule));
    declarations.flat_map(|declaration| declaration.checks).copied().collect()
}

pub fn named(id: &str) -> Option<&'static Rule> {
    RULES.iter().copied().find(|rule| rule.id == id)
}

/// Defines `RULE`, and enters it and its functions in the list. Each function returns an `Option` or a `Vec` of findings.
macro_rules! declare_rule {
    (
        id: $id:literal,
        group: $group:ident,
        severity: $severity:ident,
        $(risk: $risk:ident,)?
        checks: [$($subject:ident($check:ident)),+ $(,)?],
        $(superseded_by: [$($extent:ident($other:path)),+ $(,)?],)?
    ) => {
        pub static RULE: Rule = Rule {
            id: $id,
            group: $crate::finding::Group::$group,
            severity: $crate::finding::Severity::$severity,
            risk: declare_rule!(@risk $($risk)?),
            page: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/rules/", $id, ".md")),
            superseded_by: &[$($($crate::finding::Superseder::$extent(&$other)),+)?],
        };
        inventory::submit! {
            $crate::rules::declare::Declaration {
                rule: &RULE,
                checks: &[$($crate::rules::declare::RuleFunction::$subject(declare_rule!(@call $subject $check))),+],
            }
        }
    };
    (@risk) => { None };
    (@risk $level:ident) => { Some($crate::finding::RiskLevel::$level) };
    (@call Document $check:ident) => { declare_rule!(@in_context $check) };
    (@call Fields $check:ident) => { declare_rule!(@in_context $check) };
    (@call Loaded $check:ident) => { declare_rule!(@in_context $check) };
    (@call Skill $check:ident) => { declare_rule!(@in_context $check) };
    (@call Agent $check:ident) => { declare_rule!(@in_context $check) };
    (@call $subject:ident $check:ident) => { |subject, findings| findings.extend($check(subject)) };
    (@in_context $check:ident) => { |subject, context, findings| findings.extend($check(subject, context)) };
}

pub(super) use declare_rule;
