use super::Worded;
use crate::host::LaunchDoubt;
use crate::host::permissions::Access;
use crate::host::permissions::{Flaw, List, Miss, Obstacle, PermissionRule, Reason, Refusal};
use crate::syntax::shell::Construct;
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
            Self::InDoubt(LaunchDoubt::Expression) => "it depends on an expression, which only the run fills in",
            Self::InDoubt(LaunchDoubt::MissingSettings) => "it depends on settings that cannot be read here",
            Self::InDoubt(LaunchDoubt::Scrubbing) => {
                "the mode allows it, but Claude Code ignores the mode where the action scrubs the environment"
            }
            Self::InDoubt(LaunchDoubt::Unfollowed) => {
                "it depends on an action, a workflow or a script that lineup-lint cannot follow"
            }
            Self::InDoubt(LaunchDoubt::PromptTool) => {
                "an MCP tool answers the prompts of this session, and may approve it"
            }
            Self::ForkCode => "the job has checked out a pull request's own code",
            Self::RunsByItself(line) => return format!("{} runs by itself", command(line)),
            Self::Planning => "the `plan` mode approves no change",
            Self::Mode(mode) => return format!("the `{mode}` mode allows it"),
            Self::NoRule => "no rule allows it",
            Self::CannotAsk => "nobody can be asked in this session",
            Self::Guard(refusal) => return format!("the guard refuses it: {}", refusal.what()),
            Self::GuardInstalled => "the guard is installed here",
            Self::HookApproves => "a hook may approve it, because the hook's code holds an approval",
            Self::HookUnread(name) => {
                return format!("a hook may approve it, because the hook runs {}, which was not read", command(name));
            }
            Self::ExcludedFromSandbox => "`excludedCommands` makes it run outside the sandbox",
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
            Self::ReadOnly => "Claude Code counts it as read-only, so it needs no rule",
            Self::ReadOnlyInComplexLine => {
                "a read-only command needs a rule once the line has a variable, a loop or a subshell"
            }
            Self::DoesNotParse => "the line does not parse",
            Self::TooComplex => "Claude Code cannot tell what the line will run, so no rule with a `*` approves it",
            Self::NeverByPattern => "Claude Code lets no rule with a `*` approve this form of the command",
            Self::Redirection => "a redirection needs an `Edit(path)` rule for its target",
            Self::AfterChangeOfFolder => "Claude Code asks about this whenever the line also has a `cd`",
            Self::CriticalRemoval => "it removes a folder that Claude Code always asks about",
            Self::Sandbox => "it runs in the sandbox, which approves it",
            Self::SandboxLeaks => "this setting gives commands in the sandbox a way to run code outside it",
            Self::BlockedOutside => "the settings block this outside the working folders, whatever the allow rules",
            Self::ServerBlocked => "the settings keep this tool's server from starting",
            Self::ModApproves => "a plugin's mod may approve it, and no file tells what the mod's code decides",
            Self::Dropped(rule) => {
                return format!(
                    "the {} rule {} matches, but it does not count in this session",
                    rule.list,
                    command(&rule.text)
                );
            }
            Self::NearMiss(rule, miss) => return format!("{} {}", command(&rule.text), why_it_misses(rule, *miss)),
            Self::DropsRules => "the managed `allowManagedPermissionRulesOnly` drops the rules of every other file",
            Self::StopsHooks(key) => return format!("{} stops a hook that would see the call", code(key)),
            Self::Unmodelled => "files do not tell what Claude Code does with it",
        };
        reason.to_owned()
    }

    /// What to do about a prompt that no allow rule can end.
    fn help(&self) -> Option<String> {
        let help = match self {
            Self::Rule(rule) if rule.list == List::Ask => "remove that ask rule, or narrow it",
            Self::AfterChangeOfFolder => "have Claude run the `cd` as a call of its own",
            Self::TooComplex | Self::DoesNotParse | Self::ReadOnlyInComplexLine => {
                "put the line in a script, and allow that script"
            }
            Self::Planning => "leave the `plan` mode",
            Self::Protected | Self::CriticalRemoval => "approve it each time, or do it yourself",
            _ => return None,
        };
        Some(help.to_owned())
    }
}

fn why_it_misses(rule: &PermissionRule, miss: Miss) -> String {
    let why = match miss {
        Miss::Overruled => "matches, but that is not enough here",
        Miss::DroppedInAutoMode => "matches, but auto mode drops a rule that is this wide",
        Miss::Void => {
            return format!("approves nothing, because {}", rule.flaw().map(|flaw| flaw.what()).unwrap_or_default());
        }
        Miss::WordGoesOn => "does not match: its `*` stands for further words after a blank, not for a longer word",
        Miss::HasNoWildcard => "does not match: without a `*`, no argument may follow",
        Miss::VariableInFront => "does not match, because a variable is set in front of the command",
        Miss::ProgramInFront => "does not match, because another program stands in front of the command",
        Miss::OtherSpelling => "does not match: a rule compares text, and the program is written another way",
        Miss::WordsBetween => "does not match: its words must come first, with nothing between them",
        Miss::OneSlash => "does not match: one slash is the project's root, and the file system's is `//`",
        Miss::Subdomain => "does not match a host below that domain, which needs `*.` in front",
        Miss::OtherArguments => "is for the same command with other arguments",
    };
    why.to_owned()
}

impl Worded for Refusal {
    fn what(&self) -> String {
        let bounds = if self.is_by_role { "role" } else { "`tools`" };
        in_words(&self.obstacle, bounds)
    }

    /// What is allowed instead.
    fn help(&self) -> Option<String> {
        let advice = match self.obstacle {
            Obstacle::OwnLimit(_) => "ask the user to make that change",
            Obstacle::Unreadable(_) => "write plain commands, joined by `&&`, `;` or `|`",
            Obstacle::LeavesProject(_) => "stay in the project, and write the folder's path out",
            Obstacle::Flag(_) => "leave the flag out",
            Obstacle::HiddenFlag(_) => "write the value out, or put it after `--`",
            Obstacle::ShowsVariable(_) => "write the value out",
            Obstacle::Assignment(_) => "leave it out, or use a variable of your own in lower case",
            Obstacle::Fork { .. } | Obstacle::Injected(_) => "do the work without that skill",
            Obstacle::File(..) if self.allowed.is_empty() => "use the command's output, and no file",
            _ => "",
        };
        if !advice.is_empty() {
            return Some(advice.to_owned());
        }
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

/// `bounds` is what holds the agent: its role or its `tools`.
fn in_words(obstacle: &Obstacle, bounds: &str) -> String {
    match obstacle {
        Obstacle::LeavesProject(folder) => {
            format!("it changes to the folder {}, which may be outside the project", command(folder))
        }
        Obstacle::Unlisted => format!("the call is outside the agent's {bounds}"),
        Obstacle::Command(name) => format!("{} is outside the agent's {bounds}", command(name)),
        Obstacle::NeedsRead(name) => {
            format!("{} can show any file, and the agent's {bounds} does not allow all of Read", command(name))
        }
        Obstacle::ShowsVariable(name) => format!("it would show the variable {}, which may hold a secret", code(name)),
        Obstacle::Assignment(name) => format!("it sets {}, which can change what a program does", code(name)),
        Obstacle::Flag(flag) => {
            format!("with {}, the command can run or change more than the agent's {bounds} allows", code(flag))
        }
        Obstacle::HiddenFlag(name) => {
            format!("an expansion could give {} a flag that writes or runs more", command(name))
        }
        Obstacle::File(access, path) => {
            format!(
                "it {} {}, which is outside the agent's {bounds}",
                if *access == Access::Edit { "writes" } else { "reads" },
                command(path)
            )
        }
        Obstacle::OwnLimit(path) => {
            format!("it changes {}, which says what the agent may do", code(&crate::source::paths::name(path)))
        }
        Obstacle::Unreadable(Construct::SyntaxError) => {
            "the line does not parse, or is too long or too deeply nested".to_owned()
        }
        Obstacle::Unreadable(Construct::Case) => "the guard does not read `case`".to_owned(),
        Obstacle::Unreadable(Construct::Unsupported) => {
            "the line has `[[ ]]`, a function, arithmetic or a `${…}` that can evaluate text".to_owned()
        }
        Obstacle::Unreadable(_) => "it is not certain which commands the line runs".to_owned(),
        Obstacle::Fork { agent, tool } => {
            format!("the skill forks to {}, which has more of {} than the agent's {bounds}", code(agent), code(tool))
        }
        Obstacle::Injected(inner) => {
            format!("the skill starts with a command of its own, and {}", in_words(inner, bounds))
        }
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
