//! Permission rules and parts of tools, compared by the calls that they match.

use std::collections::{HashMap, HashSet};
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;

use super::{Privilege, Privileges};
use crate::host::permissions::language::{Coverage, coverage};
use crate::host::permissions::{
    Call, Invocation, List, PathPattern, PermissionRule, Place, RuleSet, Target, is_read_only,
};
use crate::host::{CATALOG, Capability};
use crate::syntax::shell::{Construct, Line};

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
    pub fn add_rules<'a>(&mut self, rules: impl Iterator<Item = &'a Arc<PermissionRule>> + Clone) {
        let denied: HashSet<_> =
            rules.clone().filter(|rule| rule.list == List::Deny).filter_map(|rule| exact_command(rule)).collect();
        for rule in rules {
            // An exact ask rule beats a pattern that denies, so it can grant as well as limit.
            if rule.list == List::Ask && exact_command(rule).is_some_and(|command| !denied.contains(&command)) {
                self.hold(Privilege::Rule(RuleKey::new(rule)), Some(&rule.span));
            }
            let privilege = Privilege::Rule(RuleKey::new(rule));
            match rule.list {
                List::Allow => self.hold(privilege, Some(&rule.span)),
                List::Ask | List::Deny => self.limit(privilege, Some(&rule.span)),
            }
        }
    }

    fn rules(&self, list: List) -> impl Iterator<Item = Arc<PermissionRule>> {
        self.held.iter().chain(&self.limits).filter_map(move |held| match &held.privilege {
            Privilege::Rule(key) if key.list == list => Some(Arc::clone(&key.rule)),
            _ => None,
        })
    }
}

/// What can make a rule of the side in question harmless.
pub(super) struct Covers<'a> {
    /// The other side's allow rules, and reading in the working directory, which needs none.
    allowed: RuleSet,
    /// Those of them that approve any line that they match.
    allowed_verbatim: RuleSet,
    /// The other side's parts, by tool.
    parts: HashMap<&'a str, RuleSet>,
    asked: RuleSet,
    denied: RuleSet,
    /// The other side's deny rules.
    was_denied: RuleSet,
    place: Place,
}

impl<'a> Covers<'a> {
    pub fn new(side: &'a Privileges, other: &'a Privileges) -> Self {
        let mut parts = HashMap::<_, Vec<_>>::new();
        for held in &other.held {
            if let Privilege::Part { tool, rule, .. } = &held.privilege {
                parts.entry(tool.as_str()).or_default().push(Arc::clone(&rule.rule));
            }
        }
        let reading = PermissionRule::made_up("Read(./**)".to_owned(), List::Allow);
        let is_verbatim =
            |rule: &Arc<PermissionRule>| !matches!(&rule.target, Target::Command(pattern) if !pattern.is_exact());
        let place = side.place.as_ref().or(other.place.as_ref()).cloned();
        Self {
            allowed: other.rules(List::Allow).chain([reading]).collect(),
            allowed_verbatim: other.rules(List::Allow).filter(is_verbatim).collect(),
            parts: parts.into_iter().map(|(tool, rules)| (tool, rules.into_iter().collect())).collect(),
            asked: side.rules(List::Ask).collect(),
            denied: side.rules(List::Deny).collect(),
            was_denied: other.rules(List::Deny).collect(),
            // Two roles have no session, and any folder does for them.
            place: place.unwrap_or_else(|| Place::new(Path::new("/project"), None, None)),
        }
    }

    /// For an allow rule that the side has gained, or an ask or deny rule that it has lost.
    pub fn of_rule(&self, rule: &PermissionRule) -> Coverage {
        let capability = CATALOG.tool(&rule.tool).map(|(_, tool)| tool.can);
        // No ask rule reaches these tools.
        let is_beyond_asking = matches!(rule.tool.as_str(), "Agent" | "Skill");
        let needs_approval = rule.tool == "Skill" || (rule.tool != "Agent" && capability != Some(Capability::None));
        let covers: &[&RuleSet] = match (rule.list, &rule.target) {
            (List::Deny, _) => &[&self.denied],
            (List::Ask, _) if is_beyond_asking => return Coverage::Covered,
            (List::Ask, _) => &[&self.asked, &self.denied],
            (List::Allow, _) if !needs_approval => return Coverage::Covered,
            (List::Allow, _) if is_beyond_asking => &[&self.allowed, &self.denied],
            (List::Allow, Target::WorkingDirectory) if capability == Some(Capability::Read) => {
                return Coverage::Covered;
            }
            (List::Allow, Target::Command(pattern)) if pattern.is_exact() && rule.tool == "Bash" => {
                match self.needs_no_exact_rule(&Line::parse(&pattern.sample())) {
                    true => return Coverage::Covered,
                    false => &[&self.allowed_verbatim, &self.asked, &self.denied],
                }
            }
            (List::Allow, _) => &[&self.allowed, &self.asked, &self.denied],
        };
        coverage(rule, covers, &self.place)
    }

    /// For an exact ask rule that the side has gained.
    pub fn of_exact_ask(&self, rule: &PermissionRule) -> Coverage {
        let line = Line::parse(&exact_command(rule).unwrap_or_default());
        let mut spellings =
            line.commands.iter().flat_map(|command| Invocation::new(&line, command).spellings_for_denying());
        match spellings.any(|text| self.was_denied.for_command(&text, |_| true).is_some()) {
            true => Coverage::Uncovered(vec![Call::command(&line.text)]),
            false => Coverage::Covered,
        }
    }

    pub fn of_part(&self, tool: &str, rule: &PermissionRule) -> Coverage {
        coverage(rule, self.parts.get(tool).as_slice(), &self.place)
    }

    /// An exact rule approves lines that no pattern does, so a pattern covers it only on a plain one.
    fn needs_no_exact_rule(&self, line: &Line) -> bool {
        let is_plain = line.has_only(&[Construct::Sequence, Construct::Pipeline])
            && line.words().all(|word| word.is_literal())
            && !line.text.contains("\\ ");
        is_plain
            && line.commands.iter().all(|command| {
                let written = Invocation::new(line, command);
                let call = written.for_allowing();
                command.redirections.is_empty()
                    && (line.commands.len() == 1 || call.program() != "cd")
                    && written.is_approvable(command, &self.place)
                    && (written.approving_rule(&self.allowed).is_some()
                        || (command.assignments.is_empty()
                            && written.program() == call.program()
                            && is_read_only(&call)))
            })
    }
}

fn exact_command(rule: &PermissionRule) -> Option<String> {
    match &rule.target {
        Target::Command(pattern) if pattern.is_exact() => Some(pattern.sample()),
        _ => None,
    }
}
