//! Streams one transcript. Nearly all of it is text that tools returned, so only rows with a call or an error are parsed.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::io::{self, Read};
use std::path::Path;

use memchr::memmem::Finder;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::host::CATALOG;
use crate::source::limits;

/// A refusal follows its call within so many calls, so no more are kept waiting.
const WAITING_CALLS: usize = 256;
const CHUNK_BYTES: usize = 256 << 10;

/// A call that was not refused.
pub struct ToolUse {
    id: String,
    pub tool: String,
    /// Only the parameters that say what the call is about.
    pub input: Value,
    pub cwd: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TranscriptRow<'a> {
    #[serde(borrow)]
    r#type: Cow<'a, str>,
    #[serde(borrow)]
    message: Option<Message<'a>>,
    cwd: Option<String>,
    tool_denial_kind: Option<Value>,
    tool_call_ended: Option<Value>,
    #[serde(default)]
    permission_decision: Value,
}

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(borrow)]
    content: Vec<ContentBlock<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ContentBlock<'a> {
    r#type: String,
    id: String,
    name: String,
    input: Input,
    tool_use_id: String,
    is_error: bool,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
}

#[derive(Default, Deserialize, serde::Serialize)]
#[serde(default)]
struct Input {
    command: Value,
    file_path: Value,
    notebook_path: Value,
    url: Value,
    subagent_type: Value,
    skill: Value,
    path: Value,
}

struct Rows<F> {
    call: Finder<'static>,
    error: Finder<'static>,
    waiting: VecDeque<ToolUse>,
    take: F,
    read: usize,
    passed_over: usize,
}

pub struct Tally {
    pub read: usize,
    /// Rows that are half-written, too long or of an unknown form.
    pub passed_over: usize,
}

/// Gives each call to `take`.
pub fn read(path: &Path, take: impl FnMut(ToolUse)) -> io::Result<Tally> {
    let mut rows = Rows {
        call: Finder::new(b"\"tool_use\""),
        error: Finder::new(b"\"is_error\":"),
        waiting: VecDeque::new(),
        take,
        read: 0,
        passed_over: 0,
    };
    let (mut file, mut buffer, mut is_too_long) = (std::fs::File::open(path)?, Vec::new(), false);
    loop {
        let kept = buffer.len();
        buffer.reserve(CHUNK_BYTES);
        if file.by_ref().take(CHUNK_BYTES as u64).read_to_end(&mut buffer)? == 0 {
            break;
        }
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', &buffer[kept..]).map(|at| kept + at) {
            if !std::mem::take(&mut is_too_long) {
                rows.row(&buffer[start..end]);
            }
            start = end + 1;
        }
        buffer.drain(..start);
        if buffer.len() > limits::TRANSCRIPT_ROW_BYTES {
            rows.passed_over += usize::from(!std::mem::replace(&mut is_too_long, true));
            buffer.clear();
        }
    }
    if !is_too_long {
        rows.row(&buffer);
    }
    rows.waiting.into_iter().for_each(rows.take);
    Ok(Tally { read: rows.read, passed_over: rows.passed_over })
}

impl<F: FnMut(ToolUse)> Rows<F> {
    fn row(&mut self, text: &[u8]) {
        let text = text.trim_ascii();
        // These repeat earlier rows.
        if text.is_empty() || text.starts_with(b"{\"type\":\"api-request") {
            return;
        }
        let has_error = || {
            self.error
                .find_iter(text)
                .any(|at| text[at + self.error.needle().len()..].trim_ascii_start().starts_with(b"true"))
        };
        if self.call.find(text).is_none() && !has_error() {
            let is_whole = text.starts_with(b"{") && text.ends_with(b"}");
            self.passed_over += usize::from(!is_whole);
            self.read +=
                usize::from(is_whole && (self.read > 0 || memchr::memmem::find(text, b"\"message\"").is_some()));
            return;
        }
        match serde_json::from_slice::<TranscriptRow>(text) {
            Ok(row) if row.r#type.starts_with("api-request") => {}
            Ok(row) if matches!(&*row.r#type, "assistant" | "user") => self.blocks(row),
            _ => self.passed_over += 1,
        }
    }

    fn blocks(&mut self, row: TranscriptRow) {
        self.read += 1;
        let is_marked = row.tool_denial_kind.is_some()
            || row.tool_call_ended.is_some()
            || row.permission_decision["decision"] == "reject";
        for block in row.message.into_iter().flat_map(|message| message.content) {
            if block.r#type == "tool_use" && row.r#type == "assistant" {
                let input = serde_json::to_value(block.input).unwrap_or_default();
                self.waiting.push_back(ToolUse { id: block.id, tool: block.name, input, cwd: row.cwd.clone() });
                if self.waiting.len() > WAITING_CALLS {
                    self.waiting.pop_front().into_iter().for_each(&mut self.take);
                }
            } else if block.is_error && (is_marked || block.content.is_some_and(|content| says_refused(content.get())))
            {
                self.waiting.retain(|call| call.id != block.tool_use_id);
            }
        }
    }
}

/// A command that ran and failed was needed all the same, whatever it printed.
fn says_refused(content: &str) -> bool {
    !content.contains("\"Exit code")
        && CATALOG.transcripts.refusals.iter().any(|words| content.contains(words.as_str()))
}
