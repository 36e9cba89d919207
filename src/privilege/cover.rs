//! When one privilege includes another.

use glob::Pattern;

use super::{Dimension, Privilege};
use crate::host::{mcp, model_name};

impl Privilege {
    /// Whether it can include a privilege other than itself.
    pub(super) fn is_broad(&self) -> bool {
        match self {
            Self::Tool { name, .. } | Self::DeniedTool { name } => {
                name == mcp::EVERY_TOOL || mcp::Entry::parse(name).is_some_and(|entry| entry.tool.is_none())
            }
            Self::Hook { matcher, .. } => matcher.is_none(),
            Self::Starter(name) => name == "*",
            Self::Any(_) | Self::Named(..) | Self::Capability(_) | Self::ServerTools(_) => true,
            Self::Launch(_) | Self::Memory(_) | Self::Folder(_) => true,
            _ => false,
        }
    }

    pub(super) fn covers(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Any(dimension), _) => other.dimension() == Some(*dimension),
            (Self::Named(dimension, pattern), _) => {
                other.dimension() == Some(*dimension) && names(*dimension, pattern, other.name())
            }
            (Self::Capability(allowed), Self::Tool { name, capability }) => {
                allowed == capability && name != mcp::EVERY_TOOL && mcp::Entry::parse(name).is_none()
            }
            (Self::ServerTools(pattern), Self::ServerTools(servers)) => {
                names(Dimension::Servers, pattern, servers.as_str())
            }
            (Self::ServerTools(pattern), Self::Tool { name, .. }) => {
                mcp::Entry::parse(name).is_some_and(|entry| names(Dimension::Servers, pattern, entry.server))
            }
            (Self::Tool { name, .. }, Self::ServerTools(servers)) => {
                name == mcp::EVERY_TOOL || mcp::Entry::parse(name).is_some_and(|entry| entry.server == servers.as_str())
            }
            (Self::Tool { name, .. }, Self::Tool { name: part, .. })
            | (Self::DeniedTool { name }, Self::DeniedTool { name: part }) => {
                mcp::Entry::parse(part).is_some_and(|entry| entry.covering_names().any(|whole| whole == *name))
            }
            (Self::Starter(_), Self::Starter(_)) => true,
            (Self::Launch(launches), Self::Launch(other)) => launches >= other,
            (Self::Memory(scope), Self::Memory(other)) => scope >= other,

            (Self::Folder(folder), Self::Folder(inner)) => inner.starts_with(folder),
            (Self::Hook { event, identity, .. }, Self::Hook { event: other_event, identity: other, .. }) => {
                event == other_event && identity == other
            }
            _ => false,
        }
    }
}

/// Whether a role's pattern takes in `name`, which may be a pattern itself.
fn names(dimension: Dimension, pattern: &Pattern, name: &str) -> bool {
    // Only a `*` can stand for another pattern's `*`.
    let by_pattern = pattern.matches(name)
        && !(name.contains('*') && pattern.as_str().contains(['?', '[']) && !pattern.as_str().ends_with('*'));
    by_pattern
        || match dimension {
            Dimension::Models => model_name::family(name) == Some(pattern.as_str()),
            Dimension::Servers => {
                !name.contains('*')
                    && mcp::spelled_in_tools(pattern.as_str(), None) == mcp::spelled_in_tools(name, None)
            }
            _ => false,
        }
}
