use std::sync::Arc;

use serde::Serialize;

use super::{PermissionRule, Refusal};
use crate::host::LaunchDoubt;
use crate::source::Span;

/// From the loosest to the strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    Allow,
    /// Files cannot tell, so it may run unprompted.
    Unknown,
    Ask,
    Deny,
}

/// A verdict, and why.
#[derive(Clone)]
pub struct Decision {
    pub verdict: Verdict,
    pub grounds: Vec<Ground>,
    /// For a line of several commands, each one's text and decision.
    pub parts: Vec<(String, Decision)>,
}

/// A reason for a verdict, and the line that it is on.
#[derive(Clone)]
pub struct Ground {
    pub reason: Reason,
    pub span: Option<Span>,
}

#[derive(Clone)]
pub enum Reason {
    Rule(Arc<PermissionRule>),
    Mode(&'static str),
    /// In this mode, a classifier decides.
    Classifier(&'static str),
    Planning,
    /// The rule is a grant of this skill, which the actor can start unprompted.
    StartsSkill(String),
    InDoubt(LaunchDoubt),
    /// Nothing allows it.
    NoRule,
    /// It needs approval, in a session that nobody watches.
    CannotAsk,
    Guard(Refusal),
    GuardInstalled,
    /// A hook that is asked about the call holds an approval.
    HookApproves,
    /// Such a hook runs this program or script, which was not read.
    HookUnread(String),

    LacksTool,
    /// Claude Code refuses to start the actor, or the agent that it names.
    CannotLaunch,
    NoSuchAgent,
    /// The main agent's `Agent(a, b)` leaves it out.
    NotOnMainList,
    NoSuchSkill,
    PersonOnly,
    /// The skill pre-approves tools, denies some or has hooks.
    SkillHasPrivileges,
    NeedsNoApproval,

    InWorkingFolder,
    OutsideWorkingFolders,
    MemoryFolder,
    Protected,
    ApprovedSite,

    ReadOnly,
    /// It is read-only, but the line is not plain enough for that to count.
    ReadOnlyInComplexLine,
    DoesNotParse,
    TooComplex,
    NeverByPattern,
    Redirection,
    AfterChangeOfFolder,
    CriticalRemoval,
    Sandbox,
    /// `excludedCommands` makes it run outside the sandbox.
    ExcludedFromSandbox,
    /// A socket or a setting leads out of the sandbox.
    SandboxLeaks,
    /// One of the two `block…OutsideWorkingDirectories` keys is on.
    BlockedOutside,
    /// A list of MCP servers keeps the tool's server from starting.
    ServerBlocked,
    ModApproves,
    /// A fork's files are in the working directory.
    ForkCode,
    /// This command runs by itself.
    RunsByItself(String),
    /// This rule matches, but a policy or the folder's lack of trust drops it.
    Dropped(Arc<PermissionRule>),
    /// This allow rule seems meant for the call, and does not approve it.
    NearMiss(Arc<PermissionRule>, super::Miss),
    /// This setting drops rules, or stops hooks that would see the call.
    DropsRules,
    StopsHooks(String),
    Unmodelled,
}

impl Reason {
    /// Whether something that no file tells, such as a classifier or a hook's code, decides the call.
    pub fn leaves_verdict_open(&self) -> bool {
        matches!(
            self,
            Self::Classifier(_)
                | Self::HookApproves
                | Self::HookUnread(_)
                | Self::InDoubt(_)
                | Self::ModApproves
                | Self::SandboxLeaks
        )
    }
}

impl Ground {
    pub fn new(reason: Reason, span: Option<&Span>) -> Self {
        Self { reason, span: span.cloned() }
    }

    pub fn of_rule(rule: &Arc<PermissionRule>) -> Self {
        Self::new(Reason::Rule(Arc::clone(rule)), Some(&rule.span))
    }
}

impl Decision {
    pub(super) fn new(verdict: Verdict, reason: Reason, span: Option<&Span>) -> Self {
        Self { verdict, grounds: vec![Ground { reason, span: span.cloned() }], parts: Vec::new() }
    }

    pub(super) fn allow(reason: Reason) -> Self {
        Self::new(Verdict::Allow, reason, None)
    }

    pub(super) fn ask(reason: Reason) -> Self {
        Self::new(Verdict::Ask, reason, None)
    }

    pub(super) fn by_rule(rule: &Arc<PermissionRule>) -> Self {
        let verdict = match rule.list {
            super::List::Allow => Verdict::Allow,
            super::List::Ask => Verdict::Ask,
            super::List::Deny => Verdict::Deny,
        };
        Self::new(verdict, Reason::Rule(Arc::clone(rule)), Some(&rule.span))
    }

    /// Whether the call needs an approval, even if there is nobody to give one.
    pub fn would_ask(&self) -> bool {
        let is_unasked = |ground: &Ground| matches!(ground.reason, Reason::CannotAsk | Reason::Mode("dontAsk"));
        self.verdict == Verdict::Ask || self.grounds.iter().any(is_unasked)
    }

    /// The rules among its grounds.
    pub fn rules(&self) -> impl Iterator<Item = &Arc<PermissionRule>> {
        self.grounds.iter().filter_map(|ground| if let Reason::Rule(rule) = &ground.reason { Some(rule) } else { None })
    }
}
