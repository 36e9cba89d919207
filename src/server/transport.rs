//! Messages on standard input and output.

use std::io::{self, BufRead, ErrorKind, Read};
use std::sync::mpsc::{self, Receiver};

use lsp_server::{ErrorCode, Message, Notification};
use serde_json::json;

use crate::source::limits;

const HEADER_BYTES: u64 = 1024;

/// `Connection::stdio` stops at the first malformed message, and allocates whatever length a header claims.
pub fn read_messages() -> Receiver<io::Result<Message>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        while let Some(message) = read_message(&mut io::stdin().lock()).transpose() {
            let is_closed = message.as_ref().is_err_and(|error| error.kind() != ErrorKind::InvalidData);
            if is_closed || sender.send(message).is_err() {
                break;
            }
        }
    });
    receiver
}

/// `None` at the end of the input.
fn read_message(input: &mut impl BufRead) -> io::Result<Option<Message>> {
    let mut length = None;
    loop {
        let mut header = String::new();
        if input.take(HEADER_BYTES).read_line(&mut header)? == 0 {
            return Ok(None);
        }
        match header.trim_end().split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("Content-Length") => {
                length = value.trim().parse::<u64>().ok()
            }
            Some(_) => {}
            None => break,
        }
    }
    let length = length.ok_or(ErrorKind::InvalidData)?;
    if length > limits::MESSAGE_BYTES {
        io::copy(&mut input.take(length), &mut io::sink())?;
        return Err(ErrorKind::InvalidData.into());
    }
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body)?;
    serde_json::from_slice(&body).map(Some).map_err(|_| ErrorKind::InvalidData.into())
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
