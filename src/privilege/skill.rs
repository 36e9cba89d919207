//! What a skill brings with it.

use super::{AutoCommand, Privilege, Privileges, RuleKey};
use crate::host::permissions::{Flaw, Place, Target};
use crate::host::{Extensions, Skill};

impl Privileges {
    /// Its rules, hooks and commands. The tools that it works with are those of its fork or its caller.
    pub fn of_skill(skill: &Skill, place: &Place) -> Self {
        let mut privileges = Self { place: Some(place.clone()), ..Self::default() };
        privileges.add_rules(skill.grants.iter().chain(skill.denials.iter()));
        privileges.add_hooks(&skill.hooks);
        for command in &skill.injected {
            privileges.hold(Privilege::Injected(command.value.clone()), Some(&command.span));
            privileges.runs.push(AutoCommand { texts: vec![command.value.clone()], is_limit: false });
        }
        if let Some(span) = &skill.person_only {
            privileges.limit(Privilege::PersonOnly, Some(span));
        }
        privileges
    }

    /// Its grants as tools and parts of tools, which is how a role speaks of them.
    pub fn add_grants(&mut self, skill: &Skill, extensions: &Extensions) {
        for rule in skill.grants.iter().filter(|rule| !rule.is_negation()) {
            let Some(capability) = extensions.capability_of(&rule.tool) else { continue };
            let privilege = match rule.target {
                Target::Void(flaw) if flaw != Flaw::TooLong => continue,
                Target::Command(_) | Target::Path(..) | Target::Domain(_) | Target::Name(_) => {
                    Privilege::Part { tool: rule.tool.clone(), capability, rule: RuleKey::new(rule) }
                }
                _ => Privilege::tool(&rule.tool, capability),
            };
            self.hold(privilege, Some(&rule.span));
        }
    }
}
