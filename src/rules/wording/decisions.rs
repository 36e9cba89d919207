use super::Worded;
use crate::host::Doubt;
use crate::host::permissions::{Flaw, List, Obstacle, Reason, Refusal};
use crate::text::{all_of, code, command};

impl Worded for Reason {
    fn what(&self) -> String {
        let reason = match self {
            Self::Rule(rule) => {
                let verb = match rule.list {
                    List::Allow => "allows it",
                    List::Ask => "asks first",
                    List::Deny => "denies it",
                };
                return format!("{} {verb}", command(&rule.text));
            }
            Self::Mode("dontAsk") => "the `dontAsk` mode denies what would ask",
            Self::Classifier(mode) => return format!("in the `{mode}` mode, a classifier decides"),
            Self::StartsSkill(name) => {
                return format!("it can start {} unprompted, and keeps that skill's grants", code(&format!("/{name}")));
            }
            Self::InDoubt(Doubt::Expression) => "it depends on an expression, which only the run fills in",
            Self::InDoubt(Doubt::MissingSettings) => "it depends on settings that cannot be read here",
            Self::InDoubt(Doubt::Scrubbing) => {
                "the mode allows it, but Claude Code ignores the mode where the action scrubs the environment"
            }
            Self::Planning => "the `plan` mode approves no change",
            Self::Mode(mode) => return format!("the `{mode}` mode allows it"),
            Self::NoRule => "no rule allows it",
            Self::CannotAsk => "nobody can be asked in this session",
            Self::Guard(refusal) => return format!("the guard refuses it: {}", refusal.what()),
            Self::GuardInstalled => "the guard is installed here",
            Self::LacksTool => "it does not have this tool",
            Self::CannotLaunch => "Claude Code does not launch the agent",
            Self::NoSuchAgent => "there is no such agent",
            Self::NotOnMainList => "the main agent's list leaves that agent out",
            Self::NoSuchSkill => "there is no such skill",
            Self::PersonOnly => "only a person can start this skill",
            Self::SkillHasPrivileges => "the skill brings rules or hooks of its own",
            Self::NeedsNoApproval => "it needs no approval",
            Self::InWorkingFolder => "it is in a working folder",
            Self::OutsideWorkingFolders => "it reaches outside the working folders",
            Self::MemoryFolder => "notes in any agent's memory folder need no approval",
            Self::Protected => "the path is protected, whatever the allow rules",
            Self::ApprovedSite => "Claude Code approves this site itself",
            Self::ReadOnly => "it is in the read-only set",
            Self::ReadOnlyInComplexLine => "the read-only set counts only in a plain list or pipeline",
            Self::DoesNotParse => "the line does not parse",
            Self::TooComplex => "the line has an expansion or a construct that no pattern approves",
            Self::NeverByPattern => "no pattern approves this form of the command",
            Self::Redirection => "a redirection needs an `Edit(path)` rule for its target",
            Self::AfterChangeOfFolder => "it comes with a change of folder",
            Self::CriticalRemoval => "it removes a folder that Claude Code always asks about",
            Self::Sandbox => "it runs in the sandbox, which approves it",
            Self::SandboxByDefault => {
                "it runs in the sandbox, which may approve it since `autoAllowBashIfSandboxed` is not set"
            }
            Self::Unmodelled => "files do not tell what Claude Code does with it",
        };
        reason.to_owned()
    }
}

impl Worded for Refusal {
    fn what(&self) -> String {
        let bounds = if self.is_by_role { "role" } else { "`tools`" };
        match &self.obstacle {
            Obstacle::Unlisted => format!("the call is outside the agent's {bounds}"),
            Obstacle::Command(program) => format!("{} is outside the agent's {bounds}", command(program)),
            Obstacle::Redirection => format!("it redirects to or from a file that is outside the agent's {bounds}"),
            Obstacle::Unreadable => "it is not certain which commands the line runs; write plain commands".to_owned(),
        }
    }

    /// What is allowed instead.
    fn help(&self) -> Option<String> {
        let memory = self.memory.iter().map(|folder| format!("files in {}", code(&folder.to_string_lossy())));
        let mut allowed: Vec<_> = self.allowed.iter().map(|rule| command(&rule.text)).chain(memory).collect();
        allowed.dedup();
        // The model needs the whole list, however long.
        let listed = if allowed.len() > 2 { allowed.join(", ") } else { all_of(&allowed) };
        Some(if allowed.is_empty() {
            "it may not use this tool at all".to_owned()
        } else {
            format!("it may use only {listed}")
        })
    }
}

impl Worded for Flaw {
    fn what(&self) -> String {
        match self {
            Self::NotATool => "it does not start with the exact name of a tool".to_owned(),
            Self::Unclosed => "it does not end at its closing parenthesis".to_owned(),
            Self::EmptySpecifier => "its parentheses are empty".to_owned(),
            Self::NeverConsulted(access) => format!("only `{access}(path)` rules are consulted for such a path"),
            Self::NamesSubject(parameter) => format!("a rule cannot name the parameter `{parameter}`"),
            Self::NeedsDomain => "a WebFetch rule needs `domain:`".to_owned(),
            Self::TakesNoSpecifier => "this tool's rules take no parentheses".to_owned(),
            Self::GlobInAllow => "in an allow rule, a `*` in the name needs `mcp__server__` before it".to_owned(),
            Self::TooLong => {
                format!("it is longer than {} KiB, so it is not read", crate::source::limits::RULE_BYTES >> 10)
            }
        }
    }
}
