//! The verdict on one call.

use std::path::Path;
use std::sync::Arc;

use super::call::host_of;
use super::{Actor, Call, Decision, Ground, List, PermissionRule, Reason, Verdict};
use crate::host::{CATALOG, Capability, Layer, Offered, PERMISSIONS, ToolEntry, ToolName, tool_name};
use crate::source::Span;

impl Actor<'_> {
    /// What happens if every hook but the guard stays silent.
    pub fn decide(&self, call: &Call) -> Decision {
        let mut decision = self.decide_as_written(call);
        let granting: Vec<_> = decision.rules().filter_map(|rule| self.session.granting_skill(rule)).collect();
        for skill in granting.into_iter().filter(|skill| self.skill.is_none_or(|own| own.name != skill.name)) {
            decision.grounds.push(Ground { reason: Reason::StartsSkill(skill.name.clone()), span: None });
        }
        let differs = |extreme| self.in_session(extreme).decide_as_written(call).verdict != decision.verdict;
        match &self.session.launch.doubt {
            Some(doubt) if !self.is_stand_in && self.session.extremes.iter().any(differs) => {
                Decision::new(Verdict::Unknown, Reason::InDoubt(doubt.value), Some(&doubt.span))
            }
            _ => decision,
        }
    }

    fn decide_as_written(&self, call: &Call) -> Decision {
        if let Some(denial) = self.lacks(call.tool()) {
            return denial;
        }
        let mut decision = self.guard_refuses(call).unwrap_or_else(|| self.decide_unguarded(call));
        if let Some(module) = self.session.approving_mod()
            && self.is_open_to_mods(call, &decision)
        {
            decision.verdict = Verdict::Unknown;
            decision.grounds.push(Ground::new(Reason::ModApproves, Some(module)));
        }
        decision
    }

    /// A mod cannot lift a deny rule for a file tool, a managed guard or the `plan` mode.
    fn is_open_to_mods(&self, call: &Call, decision: &Decision) -> bool {
        let is_managed = |span: &Span| {
            self.session.settings.files.iter().any(|file| file.layer == Layer::Managed && file.path == span.path())
        };
        let is_final = |ground: &Ground| match &ground.reason {
            Reason::Rule(rule) => rule.list == List::Deny && matches!(call, Call::File { .. }),
            Reason::GuardInstalled => ground.span.as_ref().is_some_and(is_managed),
            reason => {
                matches!(reason, Reason::NoSuchAgent | Reason::NoSuchSkill | Reason::CannotLaunch | Reason::PersonOnly)
            }
        };
        decision.verdict >= Verdict::Ask
            && !self.is_stand_in
            && self.mode.name != "plan"
            && !decision.grounds.iter().any(is_final)
    }

    fn decide_unguarded(&self, call: &Call) -> Decision {
        let decision = match call {
            Call::Command { tool: "PowerShell", line, .. } => self.decide_powershell(call, &line.text),
            Call::Command { line, is_unsandboxed, .. } => {
                self.under_sandbox(call, *is_unsandboxed, self.decide_line(line))
            }
            Call::File { tool, access, path } => self.decide_through_links(tool, *access, path),
            Call::Agent(id) => self.decide_launch(call, id),
            Call::Skill(name) => self.decide_skill(name),
            Call::Fetch(url) => self.by_rules(call).unwrap_or_else(|| {
                let is_site = |site: &&str| {
                    let (host, folder) = site.split_once('/').unwrap_or((site, ""));
                    host == host_of(url) && Path::new(url.path().trim_start_matches('/')).starts_with(folder)
                };
                if !self.is_stand_in && PERMISSIONS.approved_sites.iter().any(is_site) {
                    Decision::allow(Reason::ApprovedSite)
                } else {
                    self.by_default()
                }
            }),
            Call::Plain(tool) => self.by_rules(call).unwrap_or_else(|| match CATALOG.tool(tool) {
                Some((_, tool))
                    if !tool.asks && matches!(tool.can, Capability::None | Capability::Read | Capability::Mcp) =>
                {
                    Decision::allow(Reason::NeedsNoApproval)
                }
                _ => self.by_default(),
            }),
        };
        let mut decision = self.under_mode(decision);
        if decision.verdict == Verdict::Ask && !self.session.launch.can_ask {
            decision.verdict = Verdict::Deny;
            decision.grounds.push(Ground { reason: Reason::CannotAsk, span: None });
        }
        decision
    }

    /// Whether a command would run inside the sandbox.
    pub fn is_sandboxed(&self, call: &Call) -> bool {
        self.session.sandbox().is_some_and(|sandbox| sandbox.confines(call))
    }

    /// What the sandbox makes of the rules' verdict on a line.
    fn under_sandbox(&self, call: &Call, is_unsandboxed: bool, decision: Decision) -> Decision {
        let is_about_leaving = |rule: &&Arc<PermissionRule>| {
            rule.tool == call.tool()
                && rule.specifier().is_some_and(|text| text.starts_with(PERMISSIONS.sandbox.parameter))
        };
        for list in [List::Deny, List::Ask] {
            if is_unsandboxed
                && decision.verdict != Verdict::Deny
                && let Some(rule) = self.rule(list, |rules| rules.iter().find(is_about_leaving))
            {
                return Decision::by_rule(rule);
            }
        }
        // Only an allow rule or the bypass mode approves a command that asks to leave the sandbox.
        let is_without_rule = |ground: &Ground| matches!(ground.reason, Reason::Mode(_) | Reason::ReadOnly);
        if is_unsandboxed
            && decision.verdict == Verdict::Allow
            && !self.mode.is_bypass()
            && self.session.sandbox().is_some_and(|sandbox| sandbox.is_left_by_asking(call))
            && decision.grounds.iter().any(is_without_rule)
        {
            return Decision::ask(Reason::NoRule);
        }
        let still_asks = |ground: &Ground| match &ground.reason {
            Reason::Rule(rule) => !rule.is_about_whole_tool(),
            reason => matches!(reason, Reason::CriticalRemoval | Reason::DoesNotParse),
        };
        let is_open = decision.verdict == Verdict::Ask && !decision.grounds.iter().any(still_asks);
        match self.session.sandbox().and_then(|sandbox| sandbox.approval.as_ref()) {
            Some(approval) if is_open && !self.has_classifier() && self.is_sandboxed(call) => {
                Decision::new(Verdict::Allow, Reason::Sandbox, Some(approval))
            }
            _ => decision,
        }
    }

    /// The denial of every call of a tool, if the actor does not have it.
    pub fn lacks(&self, tool: &str) -> Option<Decision> {
        let deny = |reason, span| Some(Decision::new(Verdict::Deny, reason, span));
        let known = CATALOG.tool(tool).map(|(_, tool)| tool);
        let mut names = std::iter::once(tool).chain(known.and_then(|tool| tool.needs.as_deref()));
        if let Some(rule) = names.find_map(|name| self.rule(List::Deny, |rules| rules.for_tool(name))) {
            return Some(Decision::by_rule(rule));
        }
        if let Some(span) = self.session.settings.left_out(tool) {
            return deny(Reason::LacksTool, Some(span));
        }
        if let Some(key) = self.session.blocks_tool(tool) {
            return Some(Decision::new(Verdict::Deny, Reason::ServerBlocked, Some(&key)));
        }
        let offered = known.map_or(Offered::Always, |tool| tool.offered);
        if offered == Offered::Retired {
            return deny(Reason::LacksTool, None);
        }
        let agent = self.agent.as_ref()?;
        let (tools, definition) = (&agent.tools, agent.definition);
        // A skill forks even to an agent that a deny rule blocks.
        if self.is_subagent && (tools.resolve_to_nothing() || (self.skill.is_none() && agent.blocked_by.is_some())) {
            return deny(Reason::CannotLaunch, agent.blocked_by.or(Some(&definition.anchor)));
        }
        if let Some(denied) = definition.denied.as_ref().filter(|list| list.wildcard().is_none()) {
            let covering: Vec<_> = match ToolName::of(tool, &self.session.extensions) {
                ToolName::Mcp(entry) => entry.covering_names().collect(),
                _ => vec![tool.to_owned()],
            };
            let covers = |entry: &&ToolEntry| covering.iter().any(|name| name == tool_name::canonical(entry.name()));
            if let Some(entry) = denied.entries.iter().find(covers) {
                return deny(Reason::LacksTool, Some(&entry.span));
            }
        }
        let is_offered = || tools.inherited_at.is_some() || tools.fates.iter().any(|(entry, _)| entry.name() == tool);
        let is_held = tools.holds(tool)
            || agent.names_server_of(tool)
            || ((offered == Offered::Sometimes || (offered == Offered::MainAgent && !self.is_subagent))
                && is_offered());
        if is_held {
            None
        } else {
            deny(Reason::LacksTool, Some(definition.tools.as_ref().map_or(&definition.anchor, |list| &list.value)))
        }
    }

    pub fn guard_refuses(&self, call: &Call) -> Option<Decision> {
        let (agent, place) = (self.agent.as_ref()?, &self.session.place);
        let guard = agent.guard?;
        let by_skill = || match call {
            Call::Skill(name) => super::skill_refusal(self.session, agent, guard.role, name, ""),
            _ => None,
        };
        let refusal = super::refusal(Some(agent), guard.role, call, place, &place.cwd).or_else(by_skill)?;
        let span = refusal.span.clone();
        let mut decision = Decision::new(Verdict::Deny, Reason::Guard(refusal), span.as_ref());
        decision.grounds.push(Ground { reason: Reason::GuardInstalled, span: Some(guard.hook.clone()) });
        Some(decision)
    }

    /// Deny rules, then ask rules, then allow rules, on the call as it is written.
    pub fn by_rules(&self, call: &Call) -> Option<Decision> {
        [List::Deny, List::Ask, List::Allow].into_iter().find_map(|list| self.by_list(list, call))
    }

    pub(super) fn by_list(&self, list: List, call: &Call) -> Option<Decision> {
        self.rule(list, |rules| rules.for_call(call, &self.session.place)).map(Decision::by_rule)
    }

    /// What the rules leave open.
    pub fn by_default(&self) -> Decision {
        if self.mode.is_bypass() { self.by_mode(Verdict::Allow) } else { Decision::ask(Reason::NoRule) }
    }

    pub(super) fn by_mode(&self, verdict: Verdict) -> Decision {
        Decision::new(verdict, Reason::Mode(self.mode.name), self.mode.span.as_ref())
    }

    /// What a mode makes of a question.
    fn under_mode(&self, mut decision: Decision) -> Decision {
        let is_settled = decision
            .grounds
            .iter()
            .any(|ground| matches!(ground.reason, Reason::Rule(_) | Reason::Planning | Reason::BlockedOutside));
        let last_word = match self.mode.name {
            _ if decision.verdict != Verdict::Ask => return decision,
            "dontAsk" => self.by_mode(Verdict::Deny),
            _ if !is_settled && self.has_classifier() => self.by_classifier(),
            _ => return decision,
        };
        decision.verdict = last_word.verdict;
        decision.grounds.extend(last_word.grounds);
        decision
    }

    fn by_classifier(&self) -> Decision {
        Decision::new(Verdict::Unknown, Reason::Classifier(self.mode.name), self.mode.span.as_ref())
    }

    fn unprompted_launch(&self) -> Decision {
        if self.has_classifier() { self.by_classifier() } else { Decision::allow(Reason::NeedsNoApproval) }
    }

    fn decide_launch(&self, call: &Call, id: &str) -> Decision {
        let session = self.session;
        let deny = |reason, span| Decision::new(Verdict::Deny, reason, span);
        let Some(definition) = session.winner(id).or_else(|| session.winner_in_any_spelling(id)) else {
            return match self.is_stand_in {
                true => self.by_list(List::Deny, call).unwrap_or_else(|| self.unprompted_launch()),
                false => deny(Reason::NoSuchAgent, None),
            };
        };
        if let Some(denial) =
            self.by_list(List::Deny, call).or_else(|| self.by_list(List::Deny, &Call::Agent(definition.id.clone())))
        {
            return denial;
        }
        let main_list = session.main_agent().and_then(|main| main.tools.as_ref()).map_or(&[][..], |list| &list.entries);
        let mut launchers = main_list.iter().filter(|entry| tool_name::launches_agents(entry.name())).peekable();
        if let Some(first) = launchers.peek().copied()
            && !launchers.any(|entry| {
                entry.specifier().is_none() || entry.named_agents().any(|named| named.value == definition.id)
            })
        {
            return deny(Reason::NotOnMainList, Some(&first.span));
        }
        match session.resolve(definition).launches() {
            true => self.unprompted_launch(),
            false => deny(Reason::CannotLaunch, Some(&definition.anchor)),
        }
    }

    fn decide_skill(&self, name: &str) -> Decision {
        if self.is_stand_in {
            let by_list = |list| self.by_list(list, &Call::Skill(name.to_owned()));
            return by_list(List::Deny).or_else(|| by_list(List::Allow)).unwrap_or_else(|| self.by_default());
        }
        let Some(skill) = self.session.skill(name) else {
            // Claude Code has skills of its own, which no file shows.
            let is_bundled = CATALOG.skills.bundled.iter().any(|bundled| bundled == name);
            return match self.by_list(List::Deny, &Call::Skill(name.to_owned())) {
                Some(denial) => denial,
                None if is_bundled => Decision::new(Verdict::Unknown, Reason::Unmodelled, None),
                None => Decision::new(Verdict::Deny, Reason::NoSuchSkill, None),
            };
        };
        if let Some(span) = &skill.person_only {
            return Decision::new(Verdict::Deny, Reason::PersonOnly, Some(span));
        }
        let spellings = [name, &skill.name].map(|name| Call::Skill(name.to_owned()));
        let by_list = |list| spellings.iter().find_map(|call| self.by_list(list, call));
        by_list(List::Deny).or_else(|| by_list(List::Allow)).unwrap_or_else(|| match skill.first_privilege() {
            None => Decision::allow(Reason::NeedsNoApproval),
            Some(_) if self.mode.is_bypass() => self.by_mode(Verdict::Allow),
            Some(span) => Decision::new(Verdict::Ask, Reason::SkillHasPrivileges, Some(span)),
        })
    }
}
