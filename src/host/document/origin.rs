use serde::Serialize;

/// From the highest priority to the lowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, strum::Display)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum Scope {
    Managed,
    Flag,
    Project,
    User,
    Plugin,
    BuiltIn,
}

/// Where a document comes from, which decides how it is read.
#[derive(Clone, PartialEq)]
pub struct Origin {
    pub scope: Scope,
    /// In a plugin, its name, and for an agent each folder under `agents/`.
    pub namespace: Vec<String>,
}

impl From<Scope> for Origin {
    fn from(scope: Scope) -> Self {
        Self { scope, namespace: Vec::new() }
    }
}
