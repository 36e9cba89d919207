//! What a change is to. Its names are in the JSON and in acceptance files, so they stay as they are.

use std::fmt;

use crate::host::SettingEffect;
use crate::host::permissions::List;
use crate::policy::Expected;
use crate::text::code;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Subject {
    Name,
    /// A line that is as it was, but gives more because of a change elsewhere, such as a rename.
    Bound,
    /// A file that a deny or an ask rule covered has moved to where none does.
    CoveredFile,
    Launch,
    Model,
    Memory,
    Mode,
    Hook,
    Server,
    DeniedTool,
    Plugin,
    Rule(List),
    Folder,
    Setting(String, SettingEffect),
    SandboxApproval,
    Session,
    Starter,
    Injected,
    Preload,
    Script,
    Guard,
    Isolation,
    PersonOnly,
    Fork,
    MainAgent,
    /// An agent or a skill has moved to where another role applies, or none.
    RoleLeft,
    /// What an `[[expect]]` asks for.
    Expectation(Expected),
    /// A key of `lineup-lint.toml`.
    PolicyKey(String),
    /// A role, by its patterns, or one key of it.
    Role {
        patterns: String,
        key: Option<String>,
    },
    /// A role that now applies to actors which had a narrower one.
    RoleTakeover {
        patterns: String,
    },
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self {
            Self::Name => "name",
            Self::Bound => "effect of",
            Self::CoveredFile => "a file under a rule has moved",
            Self::Launch => "launches",
            Self::Model => "model",
            Self::Memory => "memory",
            Self::Mode => "permission mode",
            Self::Hook => "hook",
            Self::Server => "MCP server",
            Self::DeniedTool => "denied MCP tool",
            Self::Plugin => "plugin",
            Self::Rule(list) => return write!(f, "{list} rule"),
            Self::Folder => "working folder",
            Self::Setting(key, _) => return write!(f, "setting {}", code(key)),
            Self::SandboxApproval => "sandbox",
            Self::Session => "session",
            Self::Starter => "started without write access by",
            Self::Injected => "injected command",
            Self::Preload => "preloaded skill",
            Self::Script => "script",
            Self::Guard => "guard",
            Self::Isolation => "worktree isolation",
            Self::PersonOnly => "`disable-model-invocation`",
            Self::Fork => "fork to",
            Self::RoleLeft => "it has left its role, for a wider one or none",
            Self::MainAgent => "main agent",
            Self::Expectation(Expected::Never) => "expectation never to reach",
            Self::Expectation(verdict) => return write!(f, "expectation to {verdict}"),
            Self::PolicyKey(key) => key,
            Self::Role { patterns, key: None } => return write!(f, "role {patterns}"),
            Self::Role { patterns, key: Some(key) } => return write!(f, "{key} of role {patterns}"),
            Self::RoleTakeover { patterns } => return write!(f, "role {patterns} takes over from a narrower one"),
        };
        f.write_str(name)
    }
}
