//! What Claude Code gives the hook.

use std::io::Read;
use std::path::{Path, PathBuf};

use aho_corasick::AhoCorasick;
use serde::Deserialize;
use serde_json::Value;

use crate::host::PERMISSIONS;
use crate::host::permissions::{Call, Place};
use crate::source::{limits, paths};

#[derive(Deserialize)]
pub struct HookInput {
    /// Only a subagent's calls have it.
    pub agent_id: Option<String>,
    /// A main agent's have this too.
    pub agent_type: Option<String>,
    pub session_id: Option<String>,
    #[serde(default)]
    pub transcript_path: PathBuf,
    #[serde(default)]
    pub cwd: PathBuf,
    tool_name: String,
    #[serde(default)]
    tool_input: Value,
}

/// Input that may be an agent's call, and cannot be judged.
pub enum Unusable {
    Malformed,
    Oversized,
}

impl HookInput {
    /// `None` for a call of a main session that runs as no agent.
    pub fn read(mut stream: impl Read) -> Result<Option<Self>, Unusable> {
        let mut bytes = Vec::new();
        stream.by_ref().take(limits::FILE_BYTES + 1).read_to_end(&mut bytes).map_err(|_| Unusable::Malformed)?;
        let fault = match serde_json::from_slice::<Self>(&bytes)
            .or_else(|_| serde_json::from_slice(&without_surrogates(&bytes)))
        {
            _ if bytes.len() as u64 > limits::FILE_BYTES => Unusable::Oversized,
            Ok(input) => return Ok(Some(input).filter(|input| input.is_subagent() || input.agent_type.is_some())),
            Err(_) => Unusable::Malformed,
        };
        // Inside a string these quotes would be escaped, so each of them is a key.
        let keys =
            AhoCorasick::new(["\"tool_name\"", "\"agent_id\"", "\"agent_type\""]).map_err(|_| Unusable::Malformed)?;
        let found: Vec<_> = keys
            .stream_find_iter(bytes.chain(stream))
            .map_while(Result::ok)
            .map(|key| key.pattern().as_usize())
            .take(2)
            .collect();
        if found == [0] { Ok(None) } else { Err(fault) }
    }

    pub(super) fn is_subagent(&self) -> bool {
        self.agent_id.as_ref().is_some_and(|id| !id.is_empty())
    }

    pub(super) fn starts_skill(&self) -> bool {
        self.tool_name == "Skill"
    }

    pub(super) fn skill_arguments(&self) -> &str {
        self.tool_input["args"].as_str().unwrap_or_default()
    }

    /// Each way to take the call. All of them must be within bounds.
    pub(super) fn calls(&self, place: &Place) -> Vec<Call> {
        let call = Call::of_input(&self.tool_name, &self.tool_input, place);
        let Call::File { tool, access, path } = &call else { return vec![call] };
        let text = |key: &str| self.tool_input.get(key)?.as_str();
        // The system follows a link before a `..` that comes after it, and tidying the path does not.
        let written = PERMISSIONS.subjects.get(tool).and_then(|key| text(key)).filter(|written| written.contains(".."));
        let followed = written.map(|written| place.cwd.join(place.expand_tilde(written)));
        let pattern = text("pattern")
            .filter(|pattern| *tool == "Glob" && (pattern.contains("..") || Path::new(pattern).has_root()));
        let others = followed.into_iter().chain(pattern.map(|pattern| paths::absolute(path, pattern)));
        others.map(|path| Call::File { tool, access: *access, path }).chain([call.clone()]).collect()
    }
}

/// JavaScript writes half of a surrogate pair as an escape that stands for no character, and passes it on as U+FFFD.
fn without_surrogates(json: &[u8]) -> Vec<u8> {
    let (mut bytes, mut at) = (json.to_vec(), 0);
    let unit = |bytes: &[u8], at: usize| {
        u16::from_str_radix(str::from_utf8(bytes.get(at..at + 6)?).ok()?.strip_prefix("\\u")?, 16).ok()
    };
    while at < bytes.len() {
        at += match (unit(&bytes, at), unit(&bytes, at + 6)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => 12,
            (Some(0xd800..0xe000), _) => {
                bytes[at..at + 6].copy_from_slice(b"\\ufffd");
                6
            }
            _ if bytes[at] == b'\\' => 2,
            _ => 1,
        };
    }
    bytes
}
