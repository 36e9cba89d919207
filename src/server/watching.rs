//! Which changes on the disk call for a new check.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use lsp_server::{Request, RequestId};
use lsp_types::notification::{DidChangeWatchedFiles, Notification};
use lsp_types::request::{RegisterCapability, Request as _};
use serde_json::json;

use super::transport::send;
use crate::host::layout;
use crate::project::Workspace;

/// A path with one of these in it may be something new to check.
const NAMES: [&str; 14] = [
    layout::CONFIG_FOLDER,
    layout::MANIFEST_FOLDER,
    layout::AGENTS,
    layout::SKILLS,
    layout::COMMANDS,
    layout::SKILL_FILE,
    layout::MCP_CONFIG,
    crate::config::FILE_NAME,
    "hooks",
    ".lineup",
    ".github",
    ".codex",
    ".claudeignore",
    ".gitignore",
];

/// The files that the last check rested on, whether they exist or not.
#[derive(Default)]
pub struct Watched(BTreeSet<PathBuf>);

impl Watched {
    pub fn add(&mut self, workspace: &Workspace) {
        self.0.extend(workspace.selection.config.files().cloned());
        self.0.extend(workspace.documents().map(|document| document.file.path.clone()));
        for context in &workspace.contexts {
            let scripts =
                context.hooks().flat_map(|hooks| hooks.handlers()).flat_map(|(_, handler)| context.scripts.of(handler));
            self.0.extend(scripts.map(|found| found.script.path.clone()));
            self.0.extend(context.settings_files.iter().map(|file| file.path.clone()));
            self.0.extend(context.plugins.iter().flat_map(|plugin| &plugin.files).cloned());
        }
    }

    /// A folder that is moved or deleted comes as one change, without its files.
    pub fn is_touched_by(&self, path: &Path) -> bool {
        let holds_watched = self.0.range(path.to_owned()..).next().is_some_and(|next| next.starts_with(path));
        holds_watched
            || path.iter().any(|part| NAMES.iter().any(|name| part.eq_ignore_ascii_case(name)))
            || path.extension().is_some_and(|extension| extension == "toml")
            || path.join(layout::CONFIG_FOLDER).is_dir()
    }
}

/// A hook's script can be anywhere, so the client reports every change, and [`Watched`] sifts them.
pub fn register() {
    let watchers = json!({"watchers": [{"globPattern": "**/*"}]});
    let registration = json!({"id": "files", "method": DidChangeWatchedFiles::METHOD, "registerOptions": watchers});
    send(Request::new(
        RequestId::from("watch".to_owned()),
        RegisterCapability::METHOD.to_owned(),
        json!({"registrations": [registration]}),
    ));
}
