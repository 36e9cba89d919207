//! Who makes a call: the main session, an agent or a skill.

use std::sync::Arc;

use super::{Call, Extent, Flaw, Invocation, List, PermissionRule, RuleSet, Target};
use crate::host::hooks::{Handler, HookGroup};
use crate::host::{Agent, CATALOG, Capability, DEFAULT_MODE, Definition, Session, Skill, ToolEntry};
use crate::source::Span;
use crate::syntax::shell::Construct;

pub struct Actor<'a> {
    /// `main`, an agent's id, or `/skill`.
    pub name: String,
    pub session: &'a Session,
    /// Whose tools it has. `None` in a main session that has them all.
    pub agent: Option<Agent<'a>>,
    pub skill: Option<&'a Skill>,
    pub is_subagent: bool,
    /// Its skill is still running its injected commands.
    pub is_starting: bool,
    pub mode: Mode,
    /// It stands for any actor. See [`Self::stand_in`].
    pub is_stand_in: bool,
}

/// See [`Actor::terms`].
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Terms {
    tool: &'static str,
    mode: &'static str,
    /// Whether it has the tool, Read and Skill.
    holds: [bool; 3],
    is_starting: bool,
    is_stand_in: bool,
    /// The address of its agent, if that has hooks or is bound by the guard.
    agent: Option<usize>,
    /// The address of its skill, if that has hooks or rules for the tool.
    skill: Option<usize>,
}

/// Whom an actor may launch.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Launches {
    Nobody,
    Any,
    Listed(Vec<String>),
}

/// A permission mode, and where it is set.
#[derive(Clone)]
pub struct Mode {
    pub name: &'static str,
    pub span: Option<Span>,
}

impl Mode {
    pub const DEFAULT: Self = Self { name: DEFAULT_MODE, span: None };

    pub fn is_bypass(&self) -> bool {
        self.name == CATALOG.permission_modes.bypass
    }

    pub fn is_auto(&self) -> bool {
        self.name == CATALOG.permission_modes.auto
    }

    /// The mode of a subagent under a parent in this one.
    pub fn for_subagent(self, definition: &Definition) -> Self {
        let is_overriding = CATALOG.permission_modes.overriding.iter().any(|name| name == self.name);
        let declared =
            definition.permission_mode.as_ref().map(|mode| Self { name: mode.value, span: Some(mode.span.clone()) });
        declared.filter(|mode| !is_overriding && !mode.is_bypass()).unwrap_or(self)
    }
}

impl<'a> Actor<'a> {
    pub fn main(session: &'a Session) -> Self {
        let agent = session.main_agent().map(|definition| session.resolve(definition));
        // A prompt that is a slash command gives the whole session that command's grants.
        let skill = session.prompt_command().filter(|skill| skill.fork.is_none());
        Self { agent, skill, ..Self::unbound(session) }
    }

    /// A main session that runs as no agent, so that only the settings hold it back.
    pub fn unbound(session: &'a Session) -> Self {
        let mode = session.settings.mode();
        Self {
            name: "main".to_owned(),
            session,
            agent: None,
            skill: None,
            is_subagent: false,
            is_starting: false,
            mode,
            is_stand_in: false,
        }
    }

    /// An actor on whom every rule shows. It has every tool, each agent and skill that it names exists, and no path
    /// or site is an exception. So calls that the rules and the working folders do not tell apart get one verdict.
    pub fn stand_in(&self, mode: &'static str) -> Self {
        Self {
            skill: self.skill,
            mode: Mode { name: mode, span: None },
            is_stand_in: true,
            ..Self::unbound(self.session)
        }
    }

    pub fn subagent(session: &'a Session, definition: &'a Definition) -> Self {
        let main = Self::unbound(session);
        Self {
            name: Self::name_of_agent(&definition.id),
            agent: Some(session.resolve(definition)),
            is_subagent: true,
            mode: main.mode.for_subagent(definition),
            ..main
        }
    }

    /// An agent's id, set apart where it could pass for the main session or a skill.
    pub fn name_of_agent(id: &str) -> String {
        if id == "main" || id.starts_with('/') { format!("agent:{id}") } else { id.to_owned() }
    }

    /// While a skill runs that a person has started.
    pub fn skill(session: &'a Session, skill: &'a Skill) -> Self {
        let host = session.fork_of(skill).map_or_else(|| Self::main(session), |agent| Self::subagent(session, agent));
        Self { name: format!("/{}", session.skill_id(skill)), skill: Some(skill), ..host }
    }

    pub fn named(session: &'a Session, name: &str) -> Option<Self> {
        match name.strip_prefix('/') {
            _ if name == "main" => Some(Self::main(session)),
            Some(skill) => Some(Self::skill(session, session.skill(skill)?)),
            None => Some(Self::subagent(
                session,
                session.winner(name).or_else(|| session.winner(name.strip_prefix("agent:")?))?,
            )),
        }
    }

    /// The main session, then each agent, then each skill.
    pub fn all(session: &'a Session) -> impl Iterator<Item = Self> {
        Self::all_among(session, |_| true)
    }

    fn all_among(
        session: &'a Session,
        mut is_wanted: impl FnMut(&'a Definition) -> bool,
    ) -> impl Iterator<Item = Self> {
        let agents = session.roster().into_values().filter(move |definition| is_wanted(definition));
        std::iter::once(Self::main(session))
            .chain(agents.map(|definition| Self::subagent(session, definition)))
            .chain(session.skills().map(|skill| Self::skill(session, skill)))
    }

    /// Those that can be at work in the session. Where no person types, a skill runs only if the model can start it.
    pub fn startable(session: &'a Session) -> impl Iterator<Item = Self> {
        Self::startable_among(session, |_| true)
    }

    /// The same, with only some of the agents.
    pub fn startable_among(
        session: &'a Session,
        is_wanted: impl FnMut(&'a Definition) -> bool,
    ) -> impl Iterator<Item = Self> {
        let main = Self::main(session);
        Self::all_among(session, is_wanted).filter(move |actor| match actor.skill {
            Some(skill) if session.prompt_command().is_some_and(|command| std::ptr::eq(command, skill)) => true,
            Some(skill) if !session.launch.can_ask => {
                main.decide(&Call::Skill(skill.name.clone())).verdict <= super::Verdict::Unknown
            }
            _ => true,
        })
    }

    /// The same actor, in another session of its folder.
    pub fn in_session<'b>(&self, session: &'b Session) -> Actor<'b>
    where
        'a: 'b,
    {
        let host = match &self.agent {
            Some(agent) if self.is_subagent => Actor::subagent(session, agent.definition),
            _ => Actor::main(session),
        };
        Actor { name: self.name.clone(), skill: self.skill, is_starting: self.is_starting, ..host }
    }

    /// Whether a classifier decides what the rules leave open. A session in the `plan` mode uses auto mode's.
    pub fn has_classifier(&self) -> bool {
        let settings = &self.session.settings;
        self.mode.is_auto()
            || (self.mode.name == "plan" && settings.mode().name == "plan" && settings.auto_disabled().is_none())
    }

    /// Whom its list and its role let it launch. Deny rules may still stop some of them.
    pub fn launches(&self) -> Launches {
        let Some(agent) = &self.agent else { return Launches::Any };
        if agent.tools.spawning().is_none() || !agent.launches() {
            return Launches::Nobody;
        }
        // A main agent's list binds even without the guard.
        let parts = if self.is_subagent { agent.parts() } else { agent.listed_parts() };
        let by_role = agent.guard.and_then(|guard| guard.role).map(|role| role.extent("Agent"));
        let rules = match (parts.get("Agent"), &by_role) {
            (Some(rules), _) => rules,
            (None, Some(Extent::Parts(rules))) => rules,
            (None, Some(Extent::Whole) | None) => return Launches::Any,
        };
        let ids = rules.iter().filter_map(|rule| Some(rule.specifier()?.to_owned()));
        Launches::Listed(ids.filter(|id| self.guard_refuses(&Call::Agent(id.clone())).is_none()).collect())
    }

    /// The hooks that run before a tool's calls, where [`Self::meets_condition`].
    pub fn hooks_for(&self, tool: &str) -> Vec<(&'a HookGroup, &'a Handler)> {
        let session = self.session;
        let in_documents =
            self.agent.iter().map(|agent| &agent.definition.hooks).chain(self.skill.map(|skill| &skill.hooks));
        let running = in_documents.filter(|hooks| session.settings.runs_hooks(hooks));
        let groups = session.hooks().chain(running).flat_map(|hooks| &hooks.groups);
        let seeing =
            groups.filter(|group| CATALOG.hooks.guards.contains(&group.event.value) && group.may_fire_for(tool));
        seeing.flat_map(|group| group.handlers.iter().map(move |handler| (group, handler))).collect()
    }

    /// Whether a handler's `if` may match the call. On a line, one command is enough.
    pub fn meets_condition(&self, handler: &Handler, call: &Call) -> bool {
        let Some(condition) = &handler.condition else { return true };
        let rule = PermissionRule::new(
            ToolEntry { text: condition.value.clone(), span: condition.span.clone() },
            List::Deny,
            None,
        );
        match (&rule.target, call) {
            (Target::Command(pattern), Call::Command { line, .. }) => {
                let mut spellings =
                    line.commands.iter().flat_map(|command| Invocation::new(line, command).spellings_for_denying());
                line.has(Construct::SyntaxError) || spellings.any(|text| pattern.matches(&text))
            }
            (Target::Parameter | Target::Void(Flaw::NeverConsulted(_)), _) => rule.tool == call.tool(),
            _ => rule.matches(call, &self.session.place),
        }
    }

    /// The first rule of a list that `find` picks, among the session's and the skill's.
    pub(super) fn rule(
        &self,
        list: List,
        find: impl Fn(&'a RuleSet) -> Option<&'a Arc<PermissionRule>>,
    ) -> Option<&'a Arc<PermissionRule>> {
        self.rules(list).into_iter().flatten().find_map(find)
    }

    /// The rules of a list that are in force for it: its skill's, the settings', and those of skills that it can start.
    pub fn rules(&self, list: List) -> [Option<&'a RuleSet>; 3] {
        let settings = &self.session.settings;
        match list {
            List::Allow => {
                let allowed = if self.has_classifier() { settings.kept_in_auto() } else { settings.rules(list) };
                if settings.has_managed_rules_only() || self.mode.is_auto() {
                    return [None, Some(allowed), None];
                }
                [self.skill.map(|skill| &skill.grants), Some(allowed), self.grants_in_reach()]
            }
            List::Deny if !self.is_starting => {
                [self.skill.map(|skill| &skill.denials), Some(settings.rules(list)), None]
            }
            List::Ask | List::Deny => [None, Some(settings.rules(list)), None],
        }
    }

    /// Everything about this actor that [`Self::decide`] reads for calls of one tool. Two actors of a session with equal
    /// terms get equal verdicts on those calls, so the terms are the key of every cache of verdicts.
    pub fn terms(&self, tool: &'static str) -> Terms {
        let can = CATALOG.tool(tool).map(|(_, tool)| tool.can);
        let is_particular = |agent: &&Agent| {
            // The guard also keeps an agent from its own definition, and from skills that would give it more.
            let is_guarded = agent.guard.is_some_and(|guard| {
                guard.role.is_some() || !agent.parts().0.is_empty() || can == Some(Capability::Write) || tool == "Skill"
            });
            is_guarded || !agent.definition.hooks.groups.is_empty()
        };
        let changes_tool = |skill: &&Skill| {
            let mut rules = skill.grants.iter().chain(skill.denials.iter());
            !skill.hooks.groups.is_empty() || rules.any(|rule| can == Some(Capability::Shell) || rule.tool != "Bash")
        };
        Terms {
            tool,
            mode: self.mode.name,
            holds: [tool, "Read", "Skill"].map(|tool| self.lacks(tool).is_none()),
            is_starting: self.is_starting,
            is_stand_in: self.is_stand_in,
            agent: self.agent.as_ref().filter(is_particular).map(|agent| std::ptr::from_ref(agent.definition).addr()),
            skill: self.skill.filter(changes_tool).map(|skill| std::ptr::from_ref(skill).addr()),
        }
    }

    /// A grant stays with the agent that started its skill. So one that may start the skill unprompted has the grant.
    fn grants_in_reach(&self) -> Option<&'a RuleSet> {
        let grants = self.session.open_grants();
        let may_start = !grants.is_empty() && !self.is_stand_in && !self.is_starting && self.lacks("Skill").is_none();
        may_start.then_some(grants)
    }
}
