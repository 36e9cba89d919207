//! Messages on standard input and output.

use std::io::{self, ErrorKind};
use std::sync::mpsc::{self, Receiver};

use lsp_server::{ErrorCode, Message, Notification};
use serde_json::json;

/// `Connection::stdio` stops at the first malformed message, so the reading is done here.
pub fn read_messages() -> Receiver<io::Result<Message>> {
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
pub fn reject_unreadable() {
    let error = json!({"code": ErrorCode::ParseError as i32, "message": "the message is not valid JSON-RPC"});
    let body = json!({"jsonrpc": "2.0", "id": null, "error": error}).to_string();
    let mut out = io::stdout().lock();
    io::Write::write_all(&mut out, format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes())
        .and_then(|()| io::Write::flush(&mut out))
        .ok();
}

/// If the client is gone, its input closes too, which ends the server.
pub fn send(message: impl Into<Message>) {
    message.into().write(&mut io::stdout().lock()).ok();
}

pub fn notify<N: lsp_types::notification::Notification>(params: N::Params) {
    send(Notification::new(N::METHOD.to_owned(), params));
}
