//! A way of starting Claude Code.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{JsonFile, Layer, SettingsFile};
use crate::source::File;

/// Tells apart the sessions of one folder.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
pub enum SessionId {
    #[default]
    #[strum(to_string = "terminal")]
    Terminal,
}

/// How a session is started. The default is a person at a terminal, in a folder that they have trusted.
#[derive(Clone)]
pub struct Launch {
    pub id: SessionId,
    /// What its flags say, as layers of settings, the highest first.
    pub layers: Vec<Arc<SettingsFile>>,
    /// In a folder that nobody has trusted, the project's allow rules are dropped.
    pub is_trusted: bool,
    /// Where nobody can be asked, a call that needs approval is denied.
    pub can_ask: bool,
}

impl Default for Launch {
    fn default() -> Self {
        Self { id: SessionId::Terminal, layers: Vec::new(), is_trusted: true, can_ask: true }
    }
}

impl Launch {
    /// The same with `--permission-mode`.
    pub fn in_mode(self, mode: &str) -> Self {
        self.with_settings(&json!({"permissions": {"defaultMode": mode}}))
    }

    /// The same with one more layer of settings on top.
    pub fn with_settings(mut self, settings: &Value) -> Self {
        let file = File::new("the command line", settings.to_string());
        if let Ok(json) = JsonFile::parse(file) {
            self.layers.insert(0, Arc::new(SettingsFile::of_json(json, Layer::Flags)));
        }
        self
    }
}
