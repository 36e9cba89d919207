//! What an actor holds or a role allows, and [`exceeds`], the one answer to "is this wider?".

mod agent;
mod cover;
mod exceed;
mod reach;

pub use exceed::{Excess, exceeds};
use glob::Pattern;
pub use reach::Reach;

use crate::host::{Capability, Cause, MemoryScope};
use crate::source::Span;

#[derive(Clone, Default)]
pub struct Privileges {
    /// Each one more is a widening.
    pub held: Vec<Held>,
    /// Each one less is a widening.
    pub limits: Vec<Held>,
}

/// A privilege or a limit, and where it comes from.
#[derive(Clone)]
pub struct Held {
    pub privilege: Privilege,
    pub source: Source,
    pub span: Option<Span>,
}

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
    Launch(bool),
    Model(String),
    Memory(Option<MemoryScope>),
    Mode(&'static str),
    Hook {
        event: String,
        identity: String,
    },
    Server {
        name: String,
        identity: String,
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
            Self::Tool { .. } | Self::Capability(_) | Self::ServerTools(_) => Dimension::Tools,
            Self::Model(_) => Dimension::Models,
            Self::Memory(_) => Dimension::Memory,
            Self::Mode(_) => Dimension::Modes,
            Self::Hook { .. } | Self::ServerCommand { .. } => Dimension::Commands,
            Self::Server { .. } => Dimension::Servers,
            Self::Any(dimension) | Self::Named(dimension, _) => *dimension,
            Self::Launch(_) | Self::DeniedTool { .. } => return None,
        })
    }

    /// What it is called, as a file or a role would write it.
    pub fn name(&self) -> &str {
        match self {
            Self::Tool { name, .. }
            | Self::Model(name)
            | Self::Hook { event: name, .. }
            | Self::Server { name, .. }
            | Self::ServerCommand { name }
            | Self::DeniedTool { name } => name,
            Self::Launch(true) => "yes",
            Self::Launch(false) => "no",
            Self::Memory(scope) => scope.map_or("none", MemoryScope::name),
            Self::Mode(mode) => mode,
            Self::Any(_) => "*",
            Self::Named(_, pattern) | Self::ServerTools(pattern) => pattern.as_str(),
            Self::Capability(capability) => capability.name(),
        }
    }

    /// Whether gaining it lets an actor do more. Another model does not, nor a tool without a capability.
    pub fn is_power(&self) -> bool {
        !matches!(self, Self::Model(_) | Self::Tool { capability: Capability::None, .. })
    }
}
