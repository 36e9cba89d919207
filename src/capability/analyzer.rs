//! Answers for the actors of one session, and keeps what they have in common.
//!
//! A thousand agents with the same tools in the same mode share one [`HeldTool`] for each tool, and each hook's scripts
//! are read once. So one more actor costs little more than looking its tools up.

use std::cell::{OnceCell, RefCell};
use std::ffi::OsString;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;

use super::delegation::{Delegates, DelegatesKey};
use super::tool::{HeldTool, MODELLED, OPAQUE, is_opaque};
use super::{Effect, Goal, approval};
use crate::host::permissions::{Actor, Call, Ground, Launches, List, Terms, Verdict};
use crate::host::{ACTION, Autorun, AutorunKind, CATALOG, Document, Session, Skill, mcp};
use crate::programs::Code;
use crate::source::Sources;

pub struct Analyzer<'a> {
    pub session: &'a Session,
    pub(super) sources: &'a Sources,
    /// What runs by itself, each with the files that it runs or reads once those are needed.
    autoruns: OnceCell<Vec<(Autorun<'a>, OnceCell<Arc<Code>>)>>,
    /// By a hook's position among those, why it may approve a call.
    approvals: RefCell<HashMap<usize, Option<Ground>>>,
    tools: RefCell<HashMap<ToolKey, Rc<HeldTool<'a>>>>,
    pub(super) delegates: RefCell<HashMap<DelegatesKey, Rc<Delegates<'a>>>>,
    pub(super) distinct_agents: OnceCell<Vec<String>>,
    pub(super) forks: OnceCell<Vec<&'a Skill>>,
    pub(super) obeyed: OnceCell<Vec<Goal>>,
    pub(super) configuration: OnceCell<Vec<Goal>>,
    /// By an autorun's position, the changes to files that would change what it runs.
    pub(super) changes_to_code: RefCell<HashMap<usize, Rc<[Goal]>>>,
    pub(super) own_limits: OnceCell<Vec<Goal>>,
    pub(super) project_files: OnceCell<Vec<PathBuf>>,
    pub(super) tracked: RefCell<HashMap<PathBuf, bool>>,
    pub(super) permitted: RefCell<HashMap<Goal, bool>>,
    /// By a goal's path, what [`Self::paths_of`] gives.
    paths: RefCell<HashMap<OsString, Rc<[PathBuf]>>>,
    unmodelled: OnceCell<Option<usize>>,
    sandbox_folders: OnceCell<Vec<PathBuf>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct ToolKey {
    terms: Terms,
    is_for_skill_alone: bool,
    /// For the tools that are not modelled, which of them the actor's agent holds.
    opaque: Option<OpaqueTools>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum OpaqueTools {
    Listed(Vec<String>),
    Inherited,
    /// It has servers or denials of its own, so only the agent at this address has these.
    Particular(usize),
}

/// Equal for two actors of a session that can bring about the same.
#[derive(PartialEq, Eq, Hash)]
pub struct ActorKey {
    tools: Vec<usize>,
    launches: Launches,
    starts_skills: Terms,
}

impl<'a> Analyzer<'a> {
    pub fn new(session: &'a Session, sources: &'a Sources) -> Self {
        Self {
            session,
            sources,
            autoruns: OnceCell::new(),
            approvals: RefCell::default(),
            tools: RefCell::default(),
            delegates: RefCell::default(),
            distinct_agents: OnceCell::new(),
            forks: OnceCell::new(),
            obeyed: OnceCell::new(),
            configuration: OnceCell::new(),
            changes_to_code: RefCell::default(),
            own_limits: OnceCell::new(),
            project_files: OnceCell::new(),
            tracked: RefCell::default(),
            permitted: RefCell::default(),
            paths: RefCell::default(),
            sandbox_folders: OnceCell::new(),
            unmodelled: OnceCell::new(),
        }
    }

    pub fn key(&self, actor: &Actor<'a>) -> ActorKey {
        let tools = self.tools_of(actor).iter().map(|tool| Rc::as_ptr(tool).addr()).collect();
        ActorKey { tools, launches: actor.launches(), starts_skills: actor.terms("Skill") }
    }

    /// A skill that only adds rules has its host's tools, and beside each one a tool for what it adds.
    pub(super) fn tools_of(&self, actor: &Actor<'a>) -> Vec<Rc<HeldTool<'a>>> {
        let Some(skill) = actor.skill.filter(|skill| skill.denials.is_empty() && skill.hooks.groups.is_empty()) else {
            return self.held_tools(actor, false);
        };
        let mut tools = self.held_tools(&Actor { skill: None, ..actor.in_session(self.session) }, false);
        if !skill.grants.is_empty() {
            tools.extend(self.held_tools(actor, true).into_iter().filter(|tool| !tool.allowances.is_empty()));
        }
        tools
    }

    fn held_tools(&self, actor: &Actor<'a>, is_for_skill_alone: bool) -> Vec<Rc<HeldTool<'a>>> {
        let holds = |tool: &str| {
            let mut extremes = self.session.extremes.iter();
            actor.lacks(tool).is_none() || extremes.any(|session| actor.in_session(session).lacks(tool).is_none())
        };
        // Monitor obeys the rules for Bash, so beside that tool it adds only what its own rules allow.
        let has_own_rule = || actor.session.settings.rules(List::Allow).iter().any(|rule| rule.tool == "Monitor");
        let modelled =
            MODELLED.into_iter().filter(|tool| holds(tool) && (*tool != "Monitor" || !holds("Bash") || has_own_rule()));
        let tool_for = |name| {
            let opaque = (name == OPAQUE).then(|| opaque_tools(actor));
            let key = ToolKey { terms: actor.terms(name), is_for_skill_alone, opaque };
            if let Some(known) = self.tools.borrow().get(&key) {
                return Rc::clone(known);
            }
            let tool = Rc::new(HeldTool::new(self, actor, name, is_for_skill_alone));
            Rc::clone(self.tools.borrow_mut().entry(key).or_insert(tool))
        };
        modelled.chain([OPAQUE]).map(tool_for).collect()
    }

    pub fn autoruns(&self) -> impl Iterator<Item = (usize, &Autorun<'a>)> {
        self.all_autoruns().iter().map(|(autorun, _)| autorun).enumerate()
    }

    /// Something that may run by itself, and that the catalog does not describe.
    pub(super) fn unmodelled(&self) -> Option<&Autorun<'a>> {
        let at = self
            .unmodelled
            .get_or_init(|| self.autoruns().position(|(_, autorun)| autorun.kind == AutorunKind::Unknown));
        at.map(|at| &self.all_autoruns()[at].0)
    }

    fn all_autoruns(&self) -> &[(Autorun<'a>, OnceCell<Arc<Code>>)] {
        self.autoruns
            .get_or_init(|| self.session.autoruns().into_iter().map(|autorun| (autorun, OnceCell::new())).collect())
    }

    /// The files that the autorun at this position runs. For a hook that is asked about calls, also those that it reads.
    pub fn code_of(&self, at: usize) -> &Code {
        let (autorun, code) = &self.all_autoruns()[at];
        code.get_or_init(|| autorun.code(self.session, self.sources, is_asked_about_calls(autorun)))
    }

    /// Why the hook at this position may approve a call, if it is asked about calls and may.
    pub fn approval_of(&self, at: usize) -> Option<Ground> {
        let (hook, _) = &self.all_autoruns()[at];
        if !is_asked_about_calls(hook) {
            return None;
        }
        self.approvals.borrow_mut().entry(at).or_insert_with(|| approval::of_hook(hook, self.code_of(at))).clone()
    }

    /// The hooks that may approve an actor's calls of a tool. Past an ask rule, only one that answers the prompt can.
    pub(super) fn approving_hooks(&self, actor: &Actor<'a>, tool: &str, is_past_ask_rule: bool) -> Vec<Ground> {
        let is_asked = |hook: &Autorun| {
            hook.hook.is_some_and(|(group, _)| {
                (!is_past_ask_rule || hook.name == "PermissionRequest") && group.may_fire_for(tool)
            })
        };
        let hooks = self
            .autoruns()
            .filter(|(_, hook)| is_asked_about_calls(hook) && self.is_active(hook, actor) && is_asked(hook));
        hooks.filter_map(|(at, _)| self.approval_of(at)).collect()
    }

    /// Whether something runs while this actor works. A skill's hooks do if the actor can start the skill.
    pub(super) fn is_active(&self, autorun: &Autorun<'a>, actor: &Actor<'a>) -> bool {
        let Some(owner) = autorun.owner else { return true };
        let is_owner = |document: &Document| std::ptr::eq(document, owner);
        let can_start = || {
            self.session.skill(&owner.id).is_some_and(|skill| is_owner(skill))
                && actor.decide(&Call::Skill(owner.id.clone())).verdict <= Verdict::Unknown
        };
        actor.agent.as_ref().is_some_and(|agent| is_owner(agent.definition))
            || actor.skill.is_some_and(|skill| is_owner(skill))
            || can_start()
    }

    /// Whether a tool's server is on another machine, so that it cannot touch this one's files.
    pub(super) fn is_remote_tool(&self, tool: &str) -> bool {
        let Some(entry) = mcp::Entry::parse(tool) else { return false };
        let mut remote = self.session.servers.iter().filter(|server| server.is_remote());
        remote.any(|server| mcp::spelled_in_tools(&server.name, None) == entry.server)
            || (self.session.launch.is_remote() && ACTION.own_servers.contains(&entry.server))
    }

    /// The file or folder of a goal, and after it the place that it leads to through links.
    pub(super) fn paths_of(&self, goal: &Goal) -> Rc<[PathBuf]> {
        let path = match goal {
            Goal::Effect(Effect::Read(path) | Effect::Write(path) | Effect::Put(path, _)) | Goal::WriteUnder(path) => {
                path
            }
            _ => return Rc::default(),
        };
        if let Some(known) = self.paths.borrow().get(path.as_os_str()) {
            return Rc::clone(known);
        }
        let paths = std::iter::once(path.clone()).chain(self.sources.behind_links(path, &self.session.place.cwd));
        Rc::clone(self.paths.borrow_mut().entry(path.into()).or_insert(paths.collect()))
    }

    pub(super) fn sandbox_folders(&self) -> &[PathBuf] {
        self.sandbox_folders.get_or_init(|| {
            self.session.sandbox().map(|sandbox| sandbox.writable_folders(self.session)).unwrap_or_default()
        })
    }
}

fn is_asked_about_calls(autorun: &Autorun) -> bool {
    autorun.hook.is_some_and(|(group, handler)| {
        CATALOG.hooks.guards.contains(&group.event.value) && handler.background.is_none()
    })
}

fn opaque_tools(actor: &Actor) -> OpaqueTools {
    let Some(agent) = &actor.agent else { return OpaqueTools::Inherited };
    let definition = agent.definition;
    let denies_one = definition.denied.iter().flat_map(|list| &list.entries).any(|entry| is_opaque(entry.name()));
    if denies_one || !definition.servers.is_empty() || !agent.launches() {
        return OpaqueTools::Particular(std::ptr::from_ref(definition).addr());
    }
    if agent.tools.inherited_at.is_some() {
        return OpaqueTools::Listed(vec![mcp::EVERY_TOOL.to_owned()]);
    }
    let listed = agent.tools.fates.iter().map(|(entry, _)| entry.name()).filter(|tool| is_opaque(tool));
    OpaqueTools::Listed(listed.map(str::to_owned).collect())
}
