//! The language server.

mod actions;
mod completion;
mod convert;
mod hover;
mod state;

use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use serde_json::{Value, json};

use crate::host::Environment;
use crate::source::{File, uri};
use state::State;

/// While someone types, only their file is checked. The others follow after this pause.
const PAUSE: Duration = Duration::from_millis(200);
const WATCHED: [&str; 6] =
    ["**/.claude/**", "**/.claude-plugin/*", "**/.lineup/**", "**/agents/**", "**/.mcp.json", "**/lineup-lint.toml"];

type Refusal = (ErrorCode, String);

struct Server {
    state: State,
    phase: Phase,
    can_watch: bool,
}

#[derive(PartialEq)]
enum Phase {
    Starting,
    Running,
    ShutDown,
}

/// Serves until the client leaves. True if it asked to shut down first.
pub fn serve(environment: Environment, config: Option<PathBuf>, all_scopes: bool) -> bool {
    let mut server =
        Server { state: State::new(environment, config, all_scopes), phase: Phase::Starting, can_watch: false };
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
            Ok(Ok(Message::Notification(notification))) if notification.method == "exit" => break,
            Ok(Ok(Message::Notification(notification))) => server.notified(&notification),
            Ok(Ok(Message::Request(request))) => server.requested(request),
            Ok(Ok(Message::Response(_))) => {}
            Ok(Err(_)) => reject_unreadable(),
            Err(()) => break,
        }
    }
    server.phase == Phase::ShutDown
}

/// `Connection::stdio` stops at the first malformed message, so the reading is done here.
fn read_messages() -> Receiver<io::Result<Message>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        while let Some(message) = Message::read(&mut io::stdin().lock()).transpose() {
            let is_closed = message.as_ref().is_err_and(|error| error.kind() != ErrorKind::InvalidData);
            if is_closed || sender.send(message).is_err() {
                break;
            }
        }
    });
    receiver
}

/// lsp-server's `Response` needs an id, and a message that does not parse has none.
fn reject_unreadable() {
    let error = json!({"code": ErrorCode::ParseError as i32, "message": "the message is not valid JSON-RPC"});
    let body = json!({"jsonrpc": "2.0", "id": null, "error": error}).to_string();
    let mut out = io::stdout().lock();
    io::Write::write_all(&mut out, format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes())
        .and_then(|()| io::Write::flush(&mut out))
        .ok();
}

/// If the client is gone, its input closes too, which ends the server.
fn send(message: impl Into<Message>) {
    message.into().write(&mut io::stdout().lock()).ok();
}

fn notify(method: &str, params: Value) {
    send(Notification::new(method.to_owned(), params));
}

impl Server {
    fn requested(&mut self, Request { id, method, params }: Request) {
        send(match self.answer(&method, &params) {
            Ok(result) => Response::new_ok(id, result),
            Err((code, message)) => Response::new_err(id, code as i32, message),
        });
    }

    fn answer(&mut self, method: &str, params: &Value) -> Result<Value, Refusal> {
        let handler = match (&self.phase, method) {
            (Phase::Starting, "initialize") => return Ok(self.initialize(params)),
            (Phase::Starting, _) => return Err((ErrorCode::ServerNotInitialized, "send `initialize` first".into())),
            (Phase::ShutDown, _) => return Err((ErrorCode::InvalidRequest, "the server is shut down".into())),
            (_, "shutdown") => {
                self.state.publish_all();
                self.phase = Phase::ShutDown;
                return Ok(Value::Null);
            }
            (_, "textDocument/codeAction") => actions::answer,
            (_, "textDocument/completion") => completion::answer,
            (_, "textDocument/hover") => hover::answer,
            _ => return Err((ErrorCode::MethodNotFound, format!("there is no method {method}"))),
        };
        let position = |key: &str| params.pointer(key).and_then(convert::Position::read);
        let range =
            position("/position").map(|at| (at, at)).or_else(|| position("/range/start").zip(position("/range/end")));
        let (Some(uri), Some((start, end))) = (params["textDocument"]["uri"].as_str(), range) else {
            return Err((ErrorCode::InvalidParams, format!("{method} needs a document and a place in it")));
        };
        self.state.publish_edits();
        let span = self.state.document(uri).map(|file| file.span(start.offset(&file)..end.offset(&file)));
        Ok(span.and_then(|span| handler(&self.state, &span)).unwrap_or_default())
    }

    fn initialize(&mut self, params: &Value) -> Value {
        let folders = params["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
        self.state.set_roots(folders.chain([&params["rootUri"]]).filter_map(|root| uri::to_path(root.as_str()?)));
        self.can_watch = params["capabilities"]["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"] == true;
        self.phase = Phase::Running;
        json!({
            "capabilities": {
                "positionEncoding": "utf-16",
                "textDocumentSync": {"openClose": true, "change": 1, "save": true},
                "codeActionProvider": {"codeActionKinds": ["quickfix"]},
                "completionProvider": {"triggerCharacters": [" ", "(", "["]},
                "hoverProvider": true,
            },
            "serverInfo": {"name": "lineup-lint", "version": env!("CARGO_PKG_VERSION")},
        })
    }

    fn notified(&mut self, Notification { method, params }: &Notification) {
        let document = &params["textDocument"];
        let (uri, version) = (document["uri"].as_str(), document["version"].as_i64());
        let handled = match method.as_str() {
            _ if self.phase != Phase::Running => return,
            "initialized" => {
                if self.can_watch {
                    watch_files();
                }
                Some(())
            }
            "textDocument/didOpen" => {
                uri.zip(document["text"].as_str()).map(|(uri, text)| self.state.open(uri, text, version))
            }
            "textDocument/didChange" => uri.and_then(|uri| {
                let text = changed_text(self.state.document(uri).as_deref(), params["contentChanges"].as_array()?)?;
                self.state.edit(uri, &text, version);
                Some(())
            }),
            "textDocument/didClose" => uri.map(|uri| self.state.close(uri)),
            "textDocument/didSave" | "workspace/didChangeWatchedFiles" | "workspace/didChangeConfiguration" => {
                self.state.forget_disk();
                Some(())
            }
            _ => Some(()),
        };
        if handled.is_none() {
            notify(
                "window/logMessage",
                json!({"type": 1, "message": format!("lineup-lint: a {method} notification was malformed")}),
            );
        }
    }
}

/// The server asks for whole texts, but takes ranges from a client that sends them anyway.
fn changed_text(current: Option<&File>, changes: &[Value]) -> Option<String> {
    changes.iter().try_fold(current.map(|file| file.text.clone()).unwrap_or_default(), |text, change| {
        let new = change["text"].as_str()?;
        let Some(range) = change.get("range").filter(|range| !range.is_null()) else { return Some(new.to_owned()) };
        let file = File::new("", text);
        let offset = |key: &str| Some(convert::Position::read(&range[key])?.offset(&file));
        Some(format!("{}{new}{}", file.slice(0..offset("start")?), file.slice(offset("end")?..file.text.len())))
    })
}

fn watch_files() {
    let (method, watchers) =
        ("workspace/didChangeWatchedFiles", WATCHED.map(|pattern| json!({"globPattern": pattern})));
    let registration = json!({"id": "files", "method": method, "registerOptions": {"watchers": watchers}});
    send(Request::new(
        RequestId::from("watch".to_owned()),
        "client/registerCapability".to_owned(),
        json!({"registrations": [registration]}),
    ));
}
