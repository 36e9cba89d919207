//! The parts of some messages that the server reads. Clients leave out keys that the protocol requires and nothing here needs.

use lsp_types::{Range, TextDocumentContentChangeEvent, TextDocumentIdentifier, Uri};
use serde::Deserialize;

/// Of `initialize`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Greeting {
    pub root_uri: Option<Uri>,
    pub workspace_folders: Option<Vec<TextDocumentIdentifier>>,
    #[serde(default)]
    pub capabilities: serde_json::Value,
}

#[derive(Deserialize)]
pub struct TextDocument {
    pub uri: Uri,
    pub version: Option<i32>,
    pub text: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Opened {
    pub text_document: TextDocument,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Changed {
    pub text_document: TextDocument,
    pub content_changes: Vec<TextDocumentContentChangeEvent>,
}

/// Of a request for code actions.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CodeActionRange {
    pub text_document: TextDocumentIdentifier,
    pub range: Range,
}

#[derive(Deserialize)]
pub struct FoldersChanged {
    pub event: FolderChanges,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct FolderChanges {
    pub added: Vec<TextDocumentIdentifier>,
    pub removed: Vec<TextDocumentIdentifier>,
}

#[derive(Deserialize)]
pub struct FilesChanged {
    #[serde(default)]
    pub changes: Vec<TextDocumentIdentifier>,
}
