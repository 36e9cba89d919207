//! The files whose permission rules are judged.

use std::sync::Arc;

use crate::host::permissions::{Actor, List, PermissionRule, RuleSet};
use crate::host::{ACTION, Layer, Session};
use crate::rules::prelude::*;

/// The permission rules of one settings file or skill.
pub struct RuleFile<'a> {
    pub rules: Vec<&'a Arc<PermissionRule>>,
    pub skill: Option<&'a Skill>,
    /// `None` for a skill.
    pub layer: Option<Layer>,
    /// It holds one person's clicked approvals.
    pub is_personal: bool,
    pub context: &'a Context<'a>,
    pub session: &'a Session,
}

impl<'a> RuleFile<'a> {
    pub fn of_settings(context: &'a Context) -> impl Iterator<Item = Self> {
        let files = context
            .settings_files
            .iter()
            .filter(|file| !file.is_void && !file.rules.is_empty() && !ACTION.is_compiled(&file.path));
        files.map(move |file| Self {
            rules: file.rules.iter().collect(),
            skill: None,
            layer: Some(file.layer),
            is_personal: context.personal_settings.contains(&file.path),
            session: context.session_of(file),
            context,
        })
    }

    /// A list that is misread has a finding of its own, and its entries are not the author's.
    pub fn of_skill(skill: &'a Skill, context: &'a Context) -> Self {
        let is_misread = skill.frontmatter.misreads.iter().any(|misread| misread.key.ends_with("tools"));
        let rules = if is_misread { Vec::new() } else { skill.grants.iter().chain(skill.denials.iter()).collect() };
        Self { rules, skill: Some(skill), layer: None, is_personal: false, context, session: &context.session }
    }

    pub fn list(&self, list: List) -> impl Iterator<Item = &'a Arc<PermissionRule>> {
        self.rules.iter().copied().filter(move |rule| rule.list == list)
    }

    /// The rules that are in force beside one of these.
    pub fn in_force(&self, list: List) -> &'a RuleSet {
        match (self.skill, list) {
            (Some(skill), List::Allow) => &skill.grants,
            (Some(skill), List::Deny) => &skill.denials,
            _ => self.session.settings.rules(list),
        }
    }

    /// One that has every tool which the rules could be about.
    pub fn actor(&self) -> Actor<'a> {
        let session = self.session;
        self.skill.map_or_else(|| Actor::unbound(session), |skill| Actor::skill(session, skill))
    }
}

/// A part of a rule's text, and what to write in its place.
pub struct Rewording {
    pub old: String,
    pub new: String,
}

impl Rewording {
    pub fn new(old: impl Into<String>, new: impl Into<String>) -> Self {
        Self { old: old.into(), new: new.into() }
    }

    pub fn applied_to(&self, rule: &PermissionRule) -> String {
        rule.text.replacen(&self.old, &self.new, 1)
    }

    /// Never a safe fix, since a rule that starts to work changes what is allowed.
    pub fn fix(&self, rule: &PermissionRule) -> Option<Fix> {
        let span = Some(rule.span.narrow(&self.old)).filter(|span| span.text() == self.old)?;
        Some(Fix::meant(format!("write {}", command(&self.applied_to(rule))), [Edit::new(span.range, &self.new)]))
    }
}

/// What identifies a finding about a rule. Fingerprints are printed, so it is masked.
pub fn subject(rule: &PermissionRule) -> String {
    format!("{} {}", rule.list, crate::text::masked(&rule.text))
}
