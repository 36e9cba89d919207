//! Permission rules as privileges and limits.

use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use super::AutoCommand;
use super::{Privilege, Privileges};
use crate::host::permissions::{List, PathPattern, PermissionRule, Target};
use crate::programs::Usage;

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

impl RuleKey {
    /// The same rule, taken to equal one whose text `respell` gives.
    pub fn respelt(&self, respell: impl Fn(&str) -> String) -> Self {
        Self { rule: Arc::clone(&self.rule), identity: respell(&self.identity) }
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
    /// A script that an allow rule names runs unprompted, whatever it has come to say.
    pub fn add_named_scripts<'a>(&mut self, rules: impl Iterator<Item = &'a PermissionRule>) {
        let may_name_one = |rule: &&PermissionRule| rule.list == List::Allow && rule.text.contains(['/', '.', '\\']);
        let scripts = rules.filter(may_name_one).flat_map(PermissionRule::usages).filter_map(Usage::script);
        self.runs.extend(scripts.map(|script| AutoCommand { texts: vec![script], is_limit: false }));
    }

    pub fn add_rules<'a>(&mut self, rules: impl Iterator<Item = &'a Arc<PermissionRule>>) {
        for rule in rules {
            self.add_named_scripts(std::iter::once(&**rule));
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
