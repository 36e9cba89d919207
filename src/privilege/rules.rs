//! Permission rules as privileges and limits.

use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use super::{Privilege, Privileges};
use crate::host::permissions::{List, PathPattern, PermissionRule, Target};

/// A rule that equals another only if both certainly match the same calls.
#[derive(Clone)]
pub struct RuleKey {
    pub rule: Arc<PermissionRule>,
    identity: String,
}

impl RuleKey {
    pub fn new(rule: &Arc<PermissionRule>) -> Self {
        let meaning = match &rule.target {
            Target::Path(access, pattern) => {
                let patterns = std::iter::once(pattern).chain(rule.exceptions());
                format!("{access} {:?}", patterns.map(PathPattern::identity).collect::<Vec<_>>())
            }
            _ => rule.text.clone(),
        };
        Self { rule: Arc::clone(rule), identity: format!("{} {meaning}", rule.list) }
    }
}

impl Deref for RuleKey {
    type Target = PermissionRule;

    fn deref(&self) -> &PermissionRule {
        &self.rule
    }
}

impl PartialEq for RuleKey {
    fn eq(&self, other: &Self) -> bool {
        self.identity == other.identity
    }
}

impl Eq for RuleKey {}

impl Hash for RuleKey {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity.hash(state);
    }
}

impl Privileges {
    pub fn add_rules<'a>(&mut self, rules: impl Iterator<Item = &'a Arc<PermissionRule>>) {
        for rule in rules {
            let privilege = Privilege::Rule(RuleKey::new(rule));
            // An exact ask rule beats a pattern that denies, so it can grant as well as limit.
            if rule.list == List::Allow || (rule.list == List::Ask && rule.is_exact_command()) {
                self.hold(privilege.clone(), Some(&rule.span));
            }
            if rule.list != List::Allow {
                self.limit(privilege, Some(&rule.span));
            }
        }
    }
}
