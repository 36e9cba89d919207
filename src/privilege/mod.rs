//! What an actor holds or a role allows, as a set, and [`exceeds`], which says what one such set has that another lacks.
//!
//! An agent with `tools: Read, Bash` and a hook holds three privileges. A role that allows only reading lacks two of them.
//! A set also has limits, such as deny rules, of which one fewer is a widening.

mod agent;
mod cover;
mod exceed;
mod memory;
mod reach;
mod rules;
mod settings;
mod skill;
mod workflow;

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;

pub use exceed::{Excess, exceeds};
use glob::Pattern;
pub use memory::{Crossing, Memories, can_write_memory, memory_index};
pub use reach::{HeldTools, Reaches};
pub use rules::RuleKey;

use crate::host::permissions::Place;
use crate::host::{Capability, Cause, MemoryScope, SettingEffect};
use crate::source::Span;

/// What an actor or a role holds, and what holds it back.
#[derive(Clone, Default)]
pub struct Privileges {
    /// Each one more is a widening.
    pub held: Vec<Held>,
    /// Each one less is a widening.
    pub limits: Vec<Held>,
    /// The commands among them, whose scripts a caller may add.
    pub runs: Vec<AutoCommand>,
    /// Hooks that are limits too if their code can refuse a prompt, which only their scripts may tell.
    pub prompt_hooks: Vec<(AutoCommand, Held)>,
    /// What its patterns hang from.
    pub place: Option<Place>,
}

/// A command that runs by itself.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct AutoCommand {
    /// A command line, or a program and its arguments.
    pub texts: Vec<String>,
    /// It can stop a call.
    pub is_limit: bool,
}

/// A privilege or a limit, and where it comes from.
#[derive(Clone)]
pub struct Held {
    pub privilege: Privilege,
    pub source: Source,
    pub span: Option<Span>,
}

/// How a privilege is come by.
#[derive(Clone, PartialEq)]
pub enum Source {
    Written,
    Tools(Cause),
    /// Another actor holds it there, which this one can start.
    Reached {
        through: String,
        held_at: Span,
    },
}

/// An `identity` tells when something is redefined. It may hold secrets, so it is compared and never shown.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Privilege {
    /// A whole tool. `mcp__*` stands for the MCP tools that are inherited.
    Tool {
        name: String,
        capability: Capability,
    },
    /// Under the guard, what one specifier leaves of a tool.
    Part {
        tool: String,
        capability: Capability,
        rule: RuleKey,
    },
    /// An allow rule, or as a limit an ask or a deny rule.
    Rule(RuleKey),
    /// A further working folder.
    Folder(PathBuf),
    /// A key that is compared as it is written, or one item of its list. `shown` is empty where a value may be secret.
    Setting {
        key: String,
        effect: SettingEffect,
        shown: String,
        identity: String,
    },
    /// A sandbox, in which commands need no approval.
    SandboxApproval,
    /// A session that exists besides the terminal's, by its id.
    Session(String),
    /// Someone without write access who can start a workflow's session. `*` is anyone.
    Starter(String),
    /// A command that a skill runs as it starts.
    Injected(String),
    /// A skill that runs commands or hooks, which an agent starts with.
    Preload(String),
    /// A file that a command runs or reads.
    Script {
        name: String,
        contents: Arc<[u8]>,
        is_executable: bool,
    },
    /// As limits: lineup-lint's guard, `isolation: worktree` and `disable-model-invocation`.
    Guard,
    Isolation,
    PersonOnly,
    Launch(bool),
    Model(String),
    Memory(Option<MemoryScope>),
    Mode(&'static str),
    Hook {
        event: String,
        /// One name of its matcher, or its regular expression. `None` for every call.
        matcher: Option<String>,
        identity: String,
        /// Its command or URL, if it has one.
        target: Option<String>,
    },
    Server {
        name: String,
        identity: String,
        /// Its command or URL.
        target: String,
    },
    /// The command that starts an MCP server.
    ServerCommand {
        name: String,
    },
    /// As a limit: an MCP tool that is taken from those which have no names here.
    DeniedTool {
        name: String,
    },

    // Roles allow whole classes.
    Any(Dimension),
    Named(Dimension, Pattern),
    Capability(Capability),
    ServerTools(Pattern),
}

/// The kinds of privilege that a role has a key for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Dimension {
    Tools,
    Models,
    Memory,
    Modes,
    Commands,
    Servers,
}

impl Privileges {
    pub fn hold(&mut self, privilege: Privilege, span: Option<&Span>) {
        self.held.push(Held { privilege, source: Source::Written, span: span.cloned() });
    }

    pub fn limit(&mut self, privilege: Privilege, span: Option<&Span>) {
        self.limits.push(Held { privilege, source: Source::Written, span: span.cloned() });
    }
}

impl Privilege {
    pub fn tool(name: &str, capability: Capability) -> Self {
        Self::Tool { name: name.to_owned(), capability }
    }

    /// `None` for what no role constrains.
    pub fn dimension(&self) -> Option<Dimension> {
        Some(match self {
            Self::Tool { .. } | Self::Part { .. } | Self::Capability(_) | Self::ServerTools(_) => Dimension::Tools,
            Self::Model(_) => Dimension::Models,
            Self::Memory(_) => Dimension::Memory,
            Self::Mode(_) => Dimension::Modes,
            Self::Hook { .. } | Self::ServerCommand { .. } => Dimension::Commands,
            Self::Server { .. } => Dimension::Servers,
            Self::Any(dimension) | Self::Named(dimension, _) => *dimension,
            _ => return None,
        })
    }

    /// What it is called, as a file or a role would write it. It is not masked.
    pub fn name(&self) -> &str {
        match self {
            Self::Tool { name, .. }
            | Self::Model(name)
            | Self::Hook { event: name, .. }
            | Self::Server { name, .. }
            | Self::ServerCommand { name }
            | Self::Setting { shown: name, .. }
            | Self::Session(name)
            | Self::Starter(name)
            | Self::Injected(name)
            | Self::Preload(name)
            | Self::Script { name, .. }
            | Self::DeniedTool { name } => name,
            Self::Part { rule, .. } | Self::Rule(rule) => &rule.text,
            Self::Folder(path) => path.to_str().unwrap_or_default(),
            Self::SandboxApproval | Self::Guard | Self::Isolation | Self::PersonOnly => "",
            Self::Launch(true) => "yes",
            Self::Launch(false) => "no",
            Self::Memory(scope) => scope.map_or("none", MemoryScope::name),
            Self::Mode(mode) => mode,
            Self::Any(_) => "*",
            Self::Named(_, pattern) | Self::ServerTools(pattern) => pattern.as_str(),
            Self::Capability(capability) => capability.name(),
        }
    }

    /// All that tells it from another of its name. It may hold secrets.
    pub fn identity(&self) -> Cow<'_, [u8]> {
        match self {
            Self::Script { contents, is_executable, .. } => [contents, &[u8::from(*is_executable)][..]].concat().into(),
            Self::Hook { matcher, identity, .. } => format!("{matcher:?} {identity}").into_bytes().into(),
            Self::Server { identity, .. } | Self::Setting { identity, .. } => identity.as_bytes().into(),
            _ => Cow::default(),
        }
    }

    /// What it runs, for a reviewer to read. It is not masked.
    pub fn command(&self) -> Option<String> {
        match self {
            Self::Hook { target, .. } => target.clone(),
            Self::Server { target, .. } => Some(target.clone()).filter(|target| !target.is_empty()),
            Self::Setting { key, identity, .. } if key == "statusLine.command" => serde_json::from_str(identity).ok(),
            _ => None,
        }
    }

    pub fn capability(&self) -> Option<Capability> {
        match self {
            Self::Tool { capability, .. } | Self::Part { capability, .. } => Some(*capability),
            _ => None,
        }
    }
}
