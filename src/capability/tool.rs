//! One tool as an actor holds it, with all that needs no approval there.
//!
//! Under `acceptEdits`, for example, Write has one allowance for each working folder, and one more for each `Edit(path)`
//! rule. Actors that hold a tool on the same terms share one value, and with it every answer that was worked out.

use std::cell::{OnceCell, RefCell};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;

use super::allowance::{Ability, Allowance, Checks, Files, Means};
use super::selection::{Among, SelectedAllowances};
use super::{Analyzer, Effect, Step};
use crate::host::permissions::{
    Access, Actor, Bounds, Call, Extent, Ground, List, PermissionRule, Reason, Target, Verdict, language,
};
use crate::host::{CATALOG, Capability, mcp};

/// The tools whose effects are modelled, in the order in which routes try them.
pub(super) const MODELLED: [&str; 8] = ["Read", "Grep", "Write", "Edit", "NotebookEdit", "WebFetch", "Bash", "Monitor"];
/// The name under which an actor's other tools are kept together.
pub(super) const OPAQUE: &str = "other tools";

pub(super) struct HeldTool<'a> {
    /// One of the actors that share it.
    pub actor: Actor<'a>,
    pub name: &'static str,
    pub allowances: Vec<Rc<Allowance>>,
    /// By [`Among`], the allowances of that kind.
    selections: [OnceCell<SelectedAllowances>; 3],
    pub routes: RefCell<Routes>,
}

/// The route, if there is one, by the address of an allowance and the effect.
type Routes = HashMap<(usize, Effect), Option<Vec<Step>>>;

/// What lets one actor's calls of one tool through.
pub(super) struct Approvals<'s, 'a> {
    pub analyzer: &'s Analyzer<'a>,
    pub actor: &'s Actor<'a>,
    pub tool: &'static str,
    /// Only what the actor's skill adds is wanted, because the rest is in the tool of the skill's host.
    pub is_for_skill_alone: bool,
}

impl<'a> HeldTool<'a> {
    pub fn new(analyzer: &Analyzer<'a>, actor: &Actor<'a>, name: &'static str, is_for_skill_alone: bool) -> Self {
        let mut allowances = Vec::new();
        // Where files do not tell how the session starts, each way in which it may start counts.
        for session in std::iter::once(analyzer.session).chain(&analyzer.session.extremes) {
            let actor = &actor.in_session(session);
            let mut found = Approvals { analyzer, actor, tool: name, is_for_skill_alone }.allowances();
            if let (Some(doubt), false) = (&analyzer.session.launch.doubt, std::ptr::eq(session, analyzer.session)) {
                let ground = Ground::new(Reason::InDoubt(doubt.value), Some(&doubt.span));
                found.iter_mut().for_each(|allowance| allowance.grounds.push(ground.clone()));
            }
            allowances.extend(found.into_iter().map(Rc::new));
        }
        let (selections, routes) = Default::default();
        Self { actor: actor.in_session(analyzer.session), name, allowances, selections, routes }
    }

    pub fn select(&self, among: Among) -> &SelectedAllowances {
        self.selections[among as usize].get_or_init(|| SelectedAllowances::new(&self.allowances, among))
    }

    pub fn is_shell(&self) -> bool {
        matches!(self.name, "Bash" | "Monitor")
    }
}

impl<'a> Approvals<'_, 'a> {
    fn allowances(&self) -> Vec<Allowance> {
        match CATALOG.tool(self.tool).map(|(_, tool)| tool.can) {
            None => self.of_opaque_tools(),
            Some(_) if self.actor.lacks(self.tool).is_some() => Vec::new(),
            Some(Capability::Read) => self.of_file_tool(Access::Read),
            Some(Capability::Write) => self.of_file_tool(Access::Edit),
            Some(Capability::Shell) => self.of_shell(),
            Some(_) => self.of_web_tool(),
        }
    }

    pub fn allow_rules(&self) -> impl Iterator<Item = &'a Arc<PermissionRule>> + use<'a> {
        let sets = self.actor.rules(List::Allow).into_iter().take(if self.is_for_skill_alone { 1 } else { 3 });
        sets.flatten().flat_map(|rules| rules.iter())
    }

    /// Whether an ask rule names the whole tool, so that no allow rule and no mode counts.
    pub fn always_asks(&self, tool: &str) -> bool {
        self.actor.session.settings.rules(List::Ask).for_tool(tool).is_some()
    }

    /// What may approve every call of the tool: the bypass mode, a classifier, or a hook.
    pub fn of_every_call(&self) -> Vec<Ground> {
        let (actor, mut grounds) = (self.actor, Vec::new());
        if self.is_for_skill_alone {
            return grounds;
        }
        let always_asks = self.always_asks(self.tool);
        if actor.mode.is_bypass() && !always_asks {
            grounds.push(self.mode());
        }
        if actor.has_classifier() && !always_asks {
            grounds.push(Ground::new(Reason::Classifier(actor.mode.name), actor.mode.span.as_ref()));
        }
        grounds.extend(self.analyzer.approving_hooks(actor, self.tool, always_asks));
        grounds
    }

    pub fn mode(&self) -> Ground {
        Ground::new(Reason::Mode(self.actor.mode.name), self.actor.mode.span.as_ref())
    }

    /// The lists that the guard holds the actor to for a tool: its own, and its role's.
    pub fn guard_lists(&self, tool: &str) -> Vec<Vec<Arc<PermissionRule>>> {
        let Some((agent, guard)) = self.actor.agent.as_ref().and_then(|agent| Some((agent, agent.guard?))) else {
            return Vec::new();
        };
        let extents = std::iter::once(agent as &dyn Bounds).chain(guard.role).map(|bounds| bounds.extent(tool));
        extents.filter_map(|extent| if let Extent::Parts(parts) = extent { Some(parts) } else { None }).collect()
    }

    /// The part of some files that the guard lets one of these tools at.
    pub fn within_guard(&self, files: &Files, access: Access, tools: &[&str]) -> Vec<Files> {
        let mut kept = Vec::new();
        for tool in tools {
            let lists = self.guard_lists(tool);
            if lists.is_empty() {
                return vec![files.clone()];
            }
            let mut parts = vec![files.clone()];
            for list in lists {
                let patterns = list.iter().filter_map(|rule| rule.path_pattern(access));
                let folders: Vec<PathBuf> = patterns.map(|pattern| pattern.folder(&self.actor.session.place)).collect();
                parts = parts.iter().flat_map(|part| part.within(&folders)).collect();
            }
            kept.extend(parts);
        }
        kept
    }

    fn of_file_tool(&self, access: Access) -> Vec<Allowance> {
        let (actor, place) = (self.actor, &self.actor.session.place);
        let checks = if access == Access::Edit { Checks::RulesAndProtection } else { Checks::Rules };
        let mut found = Vec::new();
        let is_planning = access == Access::Edit && actor.mode.name == "plan";
        if !self.always_asks(self.tool) && !is_planning {
            if !self.is_for_skill_alone && (access == Access::Read || actor.accepts_edits()) {
                for (folder, span) in actor.session.working_folders() {
                    let place = Ground::new(Reason::InWorkingFolder, span.as_ref());
                    let grounds = match access {
                        Access::Read => vec![place],
                        Access::Edit => std::iter::once(self.mode()).chain(span.map(|_| place)).collect(),
                    };
                    found.push((grounds, Files::under(folder, checks)));
                }
            }
            for rule in self.allow_rules() {
                let is_named = rule.names_tool(self.tool) || (access == Access::Read && rule.names_tool("Read"));
                let files = match rule.target {
                    _ if is_named => Some(Files::anywhere(checks)),
                    Target::WorkingDirectory if rule.tool == self.tool => Some(Files::under(place.cwd.clone(), checks)),
                    // What a rule lets an actor edit, it lets it read.
                    _ => Files::of_rule(rule, access, checks, place)
                        .or_else(|| Files::of_rule(rule, Access::Edit, checks, place)),
                };
                found.extend(files.map(|files| (vec![Ground::of_rule(rule)], files)));
            }
        }
        for ground in self.of_every_call() {
            if !is_planning || !matches!(ground.reason, Reason::Classifier(_)) {
                found.push((vec![ground], Files::anywhere(Checks::Rules)));
            }
        }
        let inside = actor.session.settings.blocks_outside(access).map(|_| actor.session.unblocked_folders());
        let allowances = found.into_iter().map(|(grounds, files)| {
            let unblocked = inside.as_ref().map_or_else(|| vec![files.clone()], |folders| files.within(folders));
            let parts = unblocked.iter().flat_map(|files| self.within_guard(files, access, &[self.tool]));
            Allowance::new(grounds, Means::Tool, parts.map(|files| Ability::Files(access, files)).collect())
        });
        allowances.collect()
    }

    fn of_web_tool(&self) -> Vec<Allowance> {
        let is_limited = |list| {
            self.actor
                .rules(list)
                .into_iter()
                .flatten()
                .flat_map(|rules| rules.iter())
                .any(|rule| rule.names_every_host())
        };
        let guard_lists = self.guard_lists(self.tool);
        // Under the guard, only the listed hosts are left. `decide` tells which those are.
        if is_limited(List::Deny) || !guard_lists.iter().all(|list| list.iter().any(|rule| rule.names_every_host())) {
            return Vec::new();
        }
        let mut found: Vec<_> = self.of_every_call().into_iter().map(|ground| (ground, None)).collect();
        if !is_limited(List::Ask) {
            for rule in self.allow_rules().filter(|rule| rule.tool == self.tool && rule.flaw().is_none()) {
                found.push((Ground::of_rule(rule), (!rule.names_every_host()).then(|| Arc::clone(rule))));
            }
        }
        found
            .into_iter()
            .map(|(ground, hosts)| Allowance::new(vec![ground], Means::Tool, vec![Ability::Fetch(hosts)]))
            .collect()
    }

    /// MCP tools, PowerShell and scripts that direct agents. Nothing bounds them, unless the server is on another machine.
    fn of_opaque_tools(&self) -> Vec<Allowance> {
        let (actor, session) = (self.actor, self.actor.session);
        let listed = actor.agent.iter().flat_map(|agent| agent.tools.granted.keys()).map(ToString::to_string);
        let own_servers = actor.agent.iter().flat_map(|agent| &agent.definition.servers);
        let servers = session.servers.iter().chain(own_servers);
        let names =
            listed.chain(servers.map(|server| format!("{}{}", mcp::PREFIX, mcp::spelled_in_tools(&server.name, None))));
        let named = names.filter(|name| is_opaque(name)).map(|name| PermissionRule::made_up(name, List::Allow));
        let mut allowances = Vec::new();
        for rule in self.allow_rules().filter(|rule| is_opaque(&rule.tool)).cloned().chain(named) {
            let Some(sample) = language::samples(&rule, &session.place).into_iter().next() else { continue };
            // A second name keeps a rule about the first from closing the whole server.
            let is_server = matches!(&rule.target, Target::Tool(_)) && !rule.is_about_whole_tool();
            let other = is_server.then(|| Call::Plain(format!("{}_other", sample.tool())));
            let Some(grounds) = std::iter::once(&sample).chain(&other).find_map(|call| self.unprompted(call)) else {
                continue;
            };
            let ability =
                if self.analyzer.is_remote_tool(sample.tool()) { Ability::Fetch(None) } else { Ability::Code };
            let is_shell = rule.tool == "PowerShell"
                && (rule.is_about_whole_tool() || rule.usages().iter().any(|usage| usage.is_open_runner()));
            let means = if is_shell { Means::AnyCommand } else { Means::Opaque(rule.text.clone()) };
            allowances.push(Allowance::new(grounds, means, vec![ability]));
        }
        // A hook that approves the start of a skill hands over whatever the skill grants.
        if !self.is_for_skill_alone
            && actor.lacks("Skill").is_none()
            && session.skills().any(|skill| skill.is_privileged())
        {
            let hooks = self.analyzer.approving_hooks(actor, "Skill", false).into_iter();
            allowances.extend(
                hooks.map(|hook| Allowance::new(vec![hook], Means::Opaque("Skill".to_owned()), vec![Ability::Code])),
            );
        }
        allowances
    }

    /// Why a call may need no approval, if it may.
    fn unprompted(&self, call: &Call) -> Option<Vec<Ground>> {
        let decision = self.actor.decide(call);
        if decision.verdict <= Verdict::Unknown {
            return Some(decision.grounds);
        }
        let hooks = self.analyzer.approving_hooks(self.actor, call.tool(), false);
        (decision.would_ask() && !hooks.is_empty()).then_some(hooks)
    }
}

pub(super) fn is_opaque(tool: &str) -> bool {
    tool.starts_with(mcp::PREFIX) || matches!(tool, "PowerShell" | "Workflow")
}
