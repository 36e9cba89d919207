//! What the server does when someone takes an action that edits nothing.

use lsp_server::{Request, RequestId};
use lsp_types::notification::ShowMessage;
use lsp_types::request::{Request as _, ShowDocument};
use lsp_types::{Command, ExecuteCommandParams, MessageType, ShowMessageParams};
use serde_json::json;
use tempfile::TempDir;

use super::transport::{notify, send};
use crate::finding::Rule;
use crate::source::uri;
use crate::{config, rules};

const EXPLAIN: &str = "lineup-lint.explain";
const SILENCE: &str = "lineup-lint.howToSilence";
pub const ALL: [&str; 2] = [EXPLAIN, SILENCE];

#[derive(Default)]
pub struct Commands {
    /// The protocol can show only what has a URI. The folder is removed when the server exits.
    pages: Option<TempDir>,
    requests_sent: i32,
}

pub fn explaining(rule: &Rule) -> Command {
    Command::new(format!("Explain {}", rule.id), EXPLAIN.to_owned(), Some(vec![json!(rule.id)]))
}

/// For a client that cannot create the configuration. `text` is what to put in it.
pub fn silencing(rule: &Rule, text: &str) -> Command {
    let title = format!("How to silence {} in {}", rule.id, config::FILE_NAME);
    Command::new(title, SILENCE.to_owned(), Some(vec![json!(rule.id), json!(text)]))
}

impl Commands {
    /// Shows the command's text, and returns it for a client that would rather do that itself.
    pub fn run(&mut self, params: &ExecuteCommandParams, can_show_documents: bool) -> Result<String, String> {
        let argument = |at: usize| params.arguments.get(at).and_then(|argument| argument.as_str());
        let rule = argument(0).and_then(rules::named).ok_or("the first argument must be a rule's id")?;
        let (extension, text) = match params.command.as_str() {
            EXPLAIN => ("md", rule.page.to_owned()),
            SILENCE => (
                "toml",
                format!(
                    "# Add this to {}:\n{}",
                    config::FILE_NAME,
                    argument(1).ok_or("the second argument must be a text")?
                ),
            ),
            other => return Err(format!("there is no command {other}")),
        };
        match can_show_documents.then(|| self.write_page(&format!("{}.{extension}", rule.id), &text)).flatten() {
            Some(uri) => {
                self.requests_sent = self.requests_sent.wrapping_add(1);
                let id = RequestId::from(format!("page-{}", self.requests_sent));
                send(Request::new(id, ShowDocument::METHOD.to_owned(), json!({"uri": uri, "takeFocus": true})));
            }
            None => notify::<ShowMessage>(ShowMessageParams { typ: MessageType::INFO, message: text.clone() }),
        }
        Ok(text)
    }

    fn write_page(&mut self, name: &str, text: &str) -> Option<String> {
        if self.pages.is_none() {
            self.pages = TempDir::with_prefix("lineup-lint-").ok();
        }
        let path = self.pages.as_ref()?.path().join(name);
        std::fs::write(&path, text).ok()?;
        uri::of_path(&path)
    }
}
