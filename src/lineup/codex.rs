use std::path::Path;

use super::{LINEUP, LineupRole};
use crate::host::layout;
use crate::source::{Sources, Span};

/// A role as Lineup installs it for Codex, which has no tool lists.
pub struct CodexAgent {
    pub role: &'static LineupRole,
    /// Its first line.
    pub span: Span,
    /// Someone has confined it with Codex's own sandbox.
    pub is_read_only: bool,
}

impl CodexAgent {
    pub(super) fn load_all(sources: &Sources, root: &Path) -> Vec<Self> {
        let folder = root.join(&LINEUP.codex_folder).join(layout::AGENTS);
        if !sources.is_folder(&folder) {
            return Vec::new();
        }
        let agents = LINEUP.roles.values().filter_map(|role| {
            let file = sources.read(&folder.join(format!("{}-{}.toml", LINEUP.plugin, role.name))).ok()?;
            let keys: toml::Table = file.text.parse().unwrap_or_default();
            let is_read_only = keys.get("sandbox_mode").and_then(toml::Value::as_str) == Some("read-only");
            Some(Self { role, span: file.span(file.line_range(1)), is_read_only })
        });
        agents.collect()
    }
}
