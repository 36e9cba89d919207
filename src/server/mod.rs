//! The language server.

mod actions;
mod commands;
mod completion;
mod convert;
mod definition;
mod hover;
mod params;
mod settings_completion;
mod state;
mod transport;
mod watching;

use commands::Commands;
use params::{FilesChanged, FoldersChanged};
use std::path::PathBuf;
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{
    self, DidChangeTextDocument, DidCloseTextDocument, DidOpenTextDocument, LogMessage, Notification as _,
};
use lsp_types::request::{self, CodeActionRequest, Completion, HoverRequest, Request as _};
use lsp_types::{self as lsp, TextDocumentContentChangeEvent, TextDocumentPositionParams};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::host::Environment;
use crate::source::paths;
use crate::source::{File, Span, uri};
use params::{Changed, CodeActionRange, Greeting, Opened};
use state::State;
use transport::{notify, read_messages, reject_unreadable, send};

/// While someone types, only their file is checked. The others follow after this pause.
const PAUSE: Duration = Duration::from_millis(200);

type Refusal = (ErrorCode, String);

struct LanguageServer {
    state: State,
    phase: Phase,
    commands: Commands,
    /// As the client gave them.
    abilities: Value,
}

#[derive(PartialEq)]
enum Phase {
    Starting,
    Running,
    ShutDown,
}

/// Serves until the client leaves. True if it asked to shut down first.
pub fn serve(environment: Environment, config: Option<PathBuf>, all_scopes: bool) -> bool {
    let mut server = LanguageServer {
        state: State::new(environment, config, all_scopes),
        phase: Phase::Starting,
        commands: Commands::default(),
        abilities: Value::Null,
    };
    let messages = read_messages();
    loop {
        // What is already waiting goes first, so that a burst of edits costs one check.
        let next = messages.try_recv().or_else(|_| {
            server.state.publish_edits();
            match messages.recv_timeout(PAUSE) {
                Err(RecvTimeoutError::Timeout) => {
                    server.state.publish_all();
                    messages.recv().map_err(drop)
                }
                received => received.map_err(drop),
            }
        });
        match next {
            Ok(Ok(Message::Notification(notification))) if notification.method == notification::Exit::METHOD => break,
            Ok(Ok(Message::Notification(notification))) => server.notified(notification),
            Ok(Ok(Message::Request(request))) => server.requested(request),
            Ok(Ok(Message::Response(_))) => {}
            Ok(Err(_)) => reject_unreadable(),
            Err(()) => break,
        }
    }
    server.phase == Phase::ShutDown
}

impl LanguageServer {
    fn requested(&mut self, Request { id, method, params }: Request) {
        send(match self.answer(&method, params) {
            Ok(result) => Response::new_ok(id, result),
            Err((code, message)) => Response::new_err(id, code as i32, message),
        });
    }

    fn answer(&mut self, method: &str, params: Value) -> Result<Value, Refusal> {
        Ok(match (&self.phase, method) {
            (Phase::Starting, request::Initialize::METHOD) => json!(self.initialize(parse(params)?)),
            (Phase::Starting, _) => return Err((ErrorCode::ServerNotInitialized, "send `initialize` first".into())),
            (Phase::ShutDown, _) => return Err((ErrorCode::InvalidRequest, "the server is shut down".into())),
            (_, request::Shutdown::METHOD) => {
                self.state.publish_all();
                self.phase = Phase::ShutDown;
                Value::Null
            }
            (_, CodeActionRequest::METHOD) => {
                let CodeActionRange { text_document, range } = parse(params)?;
                let operations =
                    self.abilities.pointer("/workspace/workspaceEdit/resourceOperations").and_then(Value::as_array);
                let can_create_files = operations.is_some_and(|operations| operations.contains(&json!("create")));
                json!(self.span(&text_document.uri, range).map(|span| actions::answer(
                    &self.state,
                    &span,
                    can_create_files
                )))
            }
            (_, Completion::METHOD) => {
                let has_snippets = self.can("/textDocument/completion/completionItem/snippetSupport");
                json!(self.cursor(parse(params)?).and_then(|span| match paths::extension(span.path()) {
                    "json" => settings_completion::answer(&self.state, &span, has_snippets),
                    _ => completion::answer(&self.state, &span),
                }))
            }
            (_, HoverRequest::METHOD) => {
                json!(self.cursor(parse(params)?).and_then(|span| hover::answer(&self.state, &span)))
            }
            (_, request::GotoDefinition::METHOD) => {
                json!(self.cursor(parse(params)?).and_then(|span| definition::answer(&self.state, &span)))
            }
            (_, request::ExecuteCommand::METHOD) => {
                let can_show = self.can("/window/showDocument/support");
                json!(
                    self.commands
                        .run(&parse(params)?, can_show)
                        .map_err(|message| (ErrorCode::InvalidParams, message))?
                )
            }
            _ => return Err((ErrorCode::MethodNotFound, format!("there is no method {method}"))),
        })
    }

    fn can(&self, ability: &str) -> bool {
        self.abilities.pointer(ability) == Some(&Value::Bool(true))
    }

    fn cursor(&mut self, at: TextDocumentPositionParams) -> Option<Span> {
        self.span(&at.text_document.uri, lsp::Range::new(at.position, at.position))
    }

    /// A range of an open document, whose findings are brought up to date.
    fn span(&mut self, uri: &lsp::Uri, range: lsp::Range) -> Option<Span> {
        self.state.publish_edits();
        let file = self.state.document(uri)?;
        Some(file.span(convert::offset(&file, range.start)..convert::offset(&file, range.end)))
    }

    fn initialize(&mut self, params: Greeting) -> lsp::InitializeResult {
        let folders = params.workspace_folders.into_iter().flatten().map(|folder| folder.uri);
        self.state.change_roots(folders.chain(params.root_uri), []);
        self.abilities = params.capabilities;
        self.phase = Phase::Running;
        let server_info =
            lsp::ServerInfo { name: "lineup-lint".into(), version: Some(env!("CARGO_PKG_VERSION").into()) };
        lsp::InitializeResult { capabilities: capabilities(), server_info: Some(server_info) }
    }

    fn notified(&mut self, Notification { method, params }: Notification) {
        if self.phase == Phase::Running && self.take_note(&method, params).is_err() {
            let message = format!("lineup-lint: a {method} notification was malformed");
            notify::<LogMessage>(lsp::LogMessageParams { typ: lsp::MessageType::ERROR, message });
        }
    }

    fn take_note(&mut self, method: &str, params: Value) -> Result<(), Refusal> {
        match method {
            notification::Initialized::METHOD if self.can("/workspace/didChangeWatchedFiles/dynamicRegistration") => {
                watching::register()
            }
            notification::DidChangeWorkspaceFolders::METHOD => {
                let FoldersChanged { event } = parse(params)?;
                let [added, removed] =
                    [event.added, event.removed].map(|folders| folders.into_iter().map(|folder| folder.uri));
                self.state.change_roots(added, removed);
            }
            notification::DidChangeWatchedFiles::METHOD => {
                let FilesChanged { changes } = parse(params)?;
                let mut paths = changes.iter().filter_map(|change| uri::to_path(change.uri.as_str()));
                if changes.is_empty() || paths.any(|path| self.state.watched.is_touched_by(&path)) {
                    self.state.forget_disk();
                }
            }
            DidOpenTextDocument::METHOD => {
                let Opened { text_document: document } = parse(params)?;
                self.state.open(document.uri, &document.text.unwrap_or_default(), document.version);
            }
            DidChangeTextDocument::METHOD => {
                let Changed { text_document: document, content_changes } = parse(params)?;
                let current = self.state.document(&document.uri).map(|file| file.text.clone()).unwrap_or_default();
                self.state.edit(document.uri, &content_changes.into_iter().fold(current, changed), document.version);
            }
            DidCloseTextDocument::METHOD => {
                self.state.close(&parse::<lsp::DidCloseTextDocumentParams>(params)?.text_document.uri)
            }
            notification::DidSaveTextDocument::METHOD | notification::DidChangeConfiguration::METHOD => {
                self.state.forget_disk()
            }
            _ => {}
        }
        Ok(())
    }
}

fn parse<T: DeserializeOwned>(params: Value) -> Result<T, Refusal> {
    serde_json::from_value(params).map_err(|error| (ErrorCode::InvalidParams, error.to_string()))
}

fn capabilities() -> lsp::ServerCapabilities {
    let sync = lsp::TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(lsp::TextDocumentSyncKind::FULL),
        save: Some(true.into()),
        ..Default::default()
    };
    let actions =
        lsp::CodeActionOptions { code_action_kinds: Some(vec![lsp::CodeActionKind::QUICKFIX]), ..Default::default() };
    let folders = lsp::WorkspaceFoldersServerCapabilities {
        supported: Some(true),
        change_notifications: Some(lsp::OneOf::Left(true)),
    };
    let triggers = [" ", "(", "[", "\""].map(str::to_owned).to_vec();
    lsp::ServerCapabilities {
        position_encoding: Some(lsp::PositionEncodingKind::UTF16),
        text_document_sync: Some(sync.into()),
        code_action_provider: Some(actions.into()),
        completion_provider: Some(lsp::CompletionOptions { trigger_characters: Some(triggers), ..Default::default() }),
        hover_provider: Some(true.into()),
        definition_provider: Some(lsp::OneOf::Left(true)),
        execute_command_provider: Some(lsp::ExecuteCommandOptions {
            commands: commands::ALL.map(str::to_owned).to_vec(),
            ..Default::default()
        }),
        workspace: Some(lsp::WorkspaceServerCapabilities { workspace_folders: Some(folders), file_operations: None }),
        ..Default::default()
    }
}

/// The server asks for whole texts, but takes ranges from a client that sends them anyway.
fn changed(text: String, change: TextDocumentContentChangeEvent) -> String {
    let Some(range) = change.range else { return change.text };
    let file = File::new("", text);
    let (start, end) = (convert::offset(&file, range.start), convert::offset(&file, range.end));
    format!("{}{}{}", file.slice(0..start), change.text, file.slice(end..file.text.len()))
}
